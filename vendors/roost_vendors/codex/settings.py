"""Reading the user's config.toml, as a launch would find it."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from roost.vendor import Start


def home_of(start: Start) -> Path:
    return Path(start.env.get("CODEX_HOME") or start.home / ".codex")


def layers_of(start: Start) -> list[Mapping[str, Any]]:
    profiles = (home_of(start) / f"{name}.config.toml" for name in start.options("-p", "--profile"))
    files = (Path("/etc/codex/config.toml"), home_of(start) / "config.toml", *profiles)
    return [start.read(path, tomllib.loads) for path in files]


def setting(layers: list[Mapping[str, Any]], *path: str) -> Any:
    """From the last layer that has it."""
    for layer in reversed(layers):
        found: Any = layer
        for name in path:
            found = found.get(str(name)) if isinstance(found, Mapping) else None
        if found is not None:
            return found
    return None
