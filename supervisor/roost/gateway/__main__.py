"""`python -m roost.gateway STATE` returns once a gateway listens in that folder."""

import sys

from roost.system import detaching


def main() -> None:
    detaching.detach()
    from pathlib import Path

    from roost.gateway.server import serve

    serve(Path(sys.argv[1]))


main()
