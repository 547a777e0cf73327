"""The system calls that no namespace makes harmless: typing into the terminal, and the kernel's keyrings."""

import errno
import platform
import struct

from roost.errors import Unavailable

# For each machine, its ABIs: the number by which the kernel names one, its ioctl, then add_key, request_key and keyctl.
ABIS = {
    "x86_64": ((0xC000003E, 16, (248, 249, 250)), (0x40000003, 54, (286, 287, 288))),
    "aarch64": ((0xC00000B7, 29, (217, 218, 219)), (0x40000028, 54, (309, 310, 311))),
}
TIOCSTI, TIOCLINUX, X32 = 0x5412, 0x541C, 0x40000000
LOAD, IF_EQUAL, IF_AT_LEAST, RETURN = 0x20, 0x15, 0x35, 0x06
CALL, ABI, SECOND_ARGUMENT = 0, 4, 24  # offsets in `seccomp_data`
ALLOW, REFUSE = 0x7FFF0000, 0x50000 | errno.EPERM
Instruction = tuple[int, int, int, int]  # the operation, how many to skip if true and if false, and the operand


def program() -> bytes:
    if (abis := ABIS.get(platform.machine())) is None:
        raise Unavailable(f"roost has no sandbox for {platform.machine()} machines.")
    code: list[Instruction] = [(LOAD, 0, 0, ABI)]
    for abi, ioctl, keyrings in abis:
        body = [(LOAD, 0, 0, CALL), (IF_AT_LEAST, 0, 1, X32), (RETURN, 0, 0, REFUSE), *_refusing(*keyrings)]
        requests = [(LOAD, 0, 0, SECOND_ARGUMENT), *_refusing(TIOCSTI, TIOCLINUX)]
        body += [(IF_EQUAL, 0, len(requests), ioctl), *requests, (RETURN, 0, 0, ALLOW)]
        code += [(IF_EQUAL, 0, len(body), abi), *body]
    return b"".join(struct.pack("HBBI", *each) for each in (*code, (RETURN, 0, 0, REFUSE)))


def _refusing(*values: int) -> list[Instruction]:
    return [each for value in values for each in ((IF_EQUAL, 0, 1, value), (RETURN, 0, 0, REFUSE))]
