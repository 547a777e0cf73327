"""A stamp, `ID.STATE`, stands for a pane or a task as it is shown. Its id alone stands for it in any state."""

from zlib import crc32


def of(subject: int, *state: object) -> str:
    return f"{subject}.{crc32(ascii(state).encode()):08x}"


def same_subject(shown: str, stamp: str) -> bool:
    return shown.partition(".")[0] == stamp.partition(".")[0]


def same_state(shown: str, stamp: str) -> bool:
    return "." not in shown or shown == stamp
