"""Where the `roost` command starts."""

import gc
import os
import sys

from roost.cli.failures import plain_failures


def main() -> None:
    gc.set_threshold(50_000)  # loading a command makes many objects, and none of them is garbage
    try:
        if sys.argv[1:] in ([], ["attach"]) and "_ROOST_COMPLETE" not in os.environ:
            _open_workspace()
        else:
            from roost.cli.commands import cli

            cli(prog_name="roost")
    finally:
        gc.freeze()  # Python's collections as it exits would take a fifth of the time of `roost ls`


def _open_workspace() -> None:
    """With no options to read, it does not wait for click to load."""
    from roost.system.knocking import knocking

    with plain_failures():
        with knocking():
            from roost.ui.app import attach

        gc.freeze()  # so that no collection holds up a key to look through the code
        attach()
