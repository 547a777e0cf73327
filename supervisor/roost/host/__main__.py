"""`python -m roost.host` is the fork server."""

import os


def main() -> None:
    # psutil loads `threading`, which asks to tidy up after each fork. That copies 250 KB, and a host has no threads.
    register, os.register_at_fork = os.register_at_fork, lambda **_: None
    __import__("threading")
    os.register_at_fork = register
    from roost.host.forking import serve_launches

    serve_launches()


main()
