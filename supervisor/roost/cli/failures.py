"""How a command ends when it fails or is cut off."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from roost.errors import RoostError
from roost.text import inert


@contextmanager
def plain_failures() -> Iterator[None]:
    try:
        yield
    except RoostError as error:
        print(f"roost: {inert(str(error))}", file=sys.stderr)
        sys.exit(error.exit_code)
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:  # as in `roost events | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
