"""The optional config file."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from roost.errors import Invalid


@dataclass(frozen=True)
class VendorDefaults:
    command: str | None = None  # the executable, where it is not the one on PATH
    model: str | None = None
    args: tuple[str, ...] = ()


@dataclass(frozen=True)
class Restart:
    delay: float = 0.5
    max_delay: float = 30.0
    attempts: int = 10
    reset_after: float = 30.0


@dataclass(frozen=True)
class Mcp:
    max_depth: int = 2
    max_panes: int = 8
    allow_shell: bool = False


@dataclass(frozen=True)
class Notify:
    command: str | None = None  # run by `sh -c`, with ROOST_NOTIFY_PANE, _KIND (asks, finished, failed) and _TEXT set


@dataclass(frozen=True)
class Config:
    scrollback: int = 10_000
    notify: Notify = Notify()
    restart: Restart = Restart()
    mcp: Mcp = Mcp()
    vendors: Mapping[str, VendorDefaults] = field(default_factory=dict)


def load(path: Path) -> Config:
    try:
        table = tomllib.loads(path.read_text("utf-8-sig"))
    except FileNotFoundError:
        return Config()
    except (OSError, ValueError) as error:
        raise Invalid(f"{path}: {error}.") from None
    return Config(
        scrollback=table.get("scrollback", Config.scrollback),
        notify=Notify(**table.get("notify", {})),
        restart=Restart(**table.get("restart", {})),
        mcp=Mcp(**table.get("mcp", {})),
        vendors={name: VendorDefaults(**values) for name, values in table.get("vendors", {}).items()},
    )
