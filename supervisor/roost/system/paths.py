"""Where roost keeps things. `ROOST_HOME` moves all of it."""

import os
from pathlib import Path
from typing import NamedTuple


class Paths(NamedTuple):
    state: Path
    config: Path
    cache: Path

    @classmethod
    def under(cls, home: Path) -> "Paths":
        return cls(state=home / "state", config=home / "config.toml", cache=home / "cache")

    @classmethod
    def current(cls) -> "Paths":
        if home := os.environ.get("ROOST_HOME"):
            return cls.under(Path(home).expanduser().absolute())
        from platformdirs import PlatformDirs

        dirs = PlatformDirs("roost")
        return cls(state=dirs.user_state_path, config=dirs.user_config_path / "config.toml", cache=dirs.user_cache_path)

    # Sockets and locks live in the state folder: the runtime folder differs between cron, SSH and desktop logins.
    @property
    def socket(self) -> Path:
        return self.state / "daemon.sock"

    @property
    def lock(self) -> Path:
        return self.state / "daemon.lock"

    @property
    def log(self) -> Path:
        return self.state / "daemon.log"

    @property
    def database(self) -> Path:
        return self.state / "roost.db"

    def launch(self, launch_id: str) -> Path:
        """The folder of one launch's host: its socket and lock, then its exit status and last screen."""
        return self.state / "launches" / launch_id

    def make_state(self) -> None:
        self.state.mkdir(parents=True, exist_ok=True, mode=0o700)
        self.state.chmod(0o700)
