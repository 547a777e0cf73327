"""`python -m roost.host` is the fork server."""

import os


def main() -> None:
    # A host has no threads. Left to itself, `threading` would tidy up after each fork, at 250 KB of copied pages.
    del os.register_at_fork
    from roost.host.forking import serve_launches

    serve_launches()


main()
