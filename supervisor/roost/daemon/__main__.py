"""`python -m roost.daemon STATE CONFIG CACHE` returns once a daemon listens, or another has won the lock.

The socket is opened before the slow imports, so that clients wait in its backlog instead of polling.
"""

import gc
import os
import sys

from roost.system import detaching


def main() -> None:
    detaching.detach()
    from pathlib import Path

    from roost.daemon import takeover
    from roost.errors import RoostError
    from roost.records.database import Database
    from roost.system import ipc
    from roost.system.paths import Paths

    paths = Paths(*map(Path, sys.argv[1:]))
    os.umask(0o077)
    try:
        paths.make_state()
        if not takeover.take_lock(paths):
            return
        Database(paths.database).close()  # migrate while the client can still be told why that failed
        listener = ipc.listen(paths.socket)
        log = os.open(paths.log, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
    except (RoostError, OSError) as error:
        sys.exit(str(error))
    detaching.ready(log)
    # FastAPI would load these for old models and for forms. roost has neither, and it does without what is missing.
    for unused in ("pydantic.v1", "python_multipart", "multipart"):
        sys.modules[unused] = None  # type: ignore[assignment]
    gc.disable()  # loading makes a great many objects, and none of them is garbage
    from pydantic import BaseModel

    BaseModel.model_config["defer_build"] = True  # FastAPI's models are for the OpenAPI document, and seldom needed
    from roost.daemon.server import serve

    gc.freeze()
    gc.enable()
    serve(paths, listener)


main()
