"""The pipe by which a hook, or a sandbox's proxy, says that it has left something in a launch's folder."""

import asyncio
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from roost.policy import post


class Bell:
    def __init__(self, folder: Path, heard: Callable[[], None]) -> None:
        self._heard = heard
        self._pipe: int | None = None
        with suppress(OSError):  # as on a full disk
            self._pipe = post.listen(f"{folder}/bell")
            asyncio.get_running_loop().add_reader(self._pipe, self._hear, self._pipe)

    @property
    def works(self) -> bool:
        return self._pipe is not None

    def close(self) -> None:
        if self._pipe is not None:
            asyncio.get_running_loop().remove_reader(self._pipe)
            os.close(self._pipe)
            self._pipe = None

    def _hear(self, pipe: int) -> None:
        os.read(pipe, 4096)
        self._heard()
