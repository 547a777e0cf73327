"""Package managers' caches and settings. A sandbox writes to its project's own layer, and never to the user's cache."""

import os
import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from roost.sandbox.rules import PathRule
from roost.stores.location import places
from roost.system import ipc

KEPT = 14 * 24 * 3600  # seconds for which a layer is kept after its last use
LARGEST_SETTINGS = 1 << 14


def _cache(name: str) -> tuple[str, str]:
    return f"$XDG_CACHE_HOME/{name}", f"$HOME/.cache/{name}"


def _config(name: str) -> tuple[str, str]:
    return f"$XDG_CONFIG_HOME/{name}", f"$HOME/.config/{name}"


def _cargo(name: str) -> tuple[str, str]:
    return f"$CARGO_HOME/{name}", f"$HOME/.cargo/{name}"


# The variable that moves each, and where it is otherwise.
CACHES = (
    ("PIP_CACHE_DIR", _cache("pip")),
    ("UV_CACHE_DIR", _cache("uv")),
    ("POETRY_CACHE_DIR", _cache("pypoetry")),
    ("PRE_COMMIT_HOME", _cache("pre-commit")),
    ("npm_config_cache", ("$NPM_CONFIG_CACHE", "$HOME/.npm")),
    ("YARN_CACHE_FOLDER", _cache("yarn")),
    ("YARN_GLOBAL_FOLDER", ("$HOME/.yarn/berry",)),
    ("npm_config_store_dir", ("$PNPM_HOME/store", "$XDG_DATA_HOME/pnpm/store", "$HOME/.local/share/pnpm/store")),
    ("COREPACK_HOME", _cache("node/corepack")),
    ("BUN_INSTALL_CACHE_DIR", ("$HOME/.bun/install/cache",)),
    ("PLAYWRIGHT_BROWSERS_PATH", _cache("ms-playwright")),
    ("GOCACHE", _cache("go-build")),
    ("GOMODCACHE", ("$GOPATH/pkg/mod", "$HOME/go/pkg/mod")),
    ("CARGO_TARGET_DIR", ()),
    ("", _cargo("registry")),
    ("", _cargo("git")),
    ("", ("$HOME/.m2/repository",)),
    ("", ("$HOME/.gradle/caches",)),
    ("", ("$HOME/.gradle/wrapper",)),
)
# What cannot be fetched again in passing, and so is shown even where a cache starts empty.
INSTALLED = (_cache("pypoetry/virtualenvs"), _cache("ms-playwright"))
SETTINGS = (
    ("$NPM_CONFIG_USERCONFIG", "$HOME/.npmrc"),
    ("$PIP_CONFIG_FILE", *_config("pip/pip.conf")),
    ("$HOME/.pip/pip.conf",),
    _config("uv/uv.toml"),
    _config("go/env"),
    _config("mise/config.toml"),
    _cargo("config.toml"),
    ("$HOME/.tool-versions",),
)
SECRET_LINE = re.compile(r"(?im)^[^=\n\[]*(?:_auth|password|token|secret|\bkey)[\w\"' -]*=.*\n?")
SIGN_IN = re.compile(r"(?<=https://)[^/\s@]+@|(?<=://)[^/\s@:]*:[^/\s@]*@")


def paths(env: Mapping[str, str]) -> Iterator[PathRule]:
    for variable, where in CACHES:
        for place in places((f"${variable}", *where) if variable else where, env)[:1]:
            yield PathRule(place, "cache", variable)
    for where in INSTALLED:
        for place in places(where, env)[:1]:
            yield from (PathRule(str(each), "read") for each in Path(place).glob("[!.]*"))
    yield PathRule(places(_cargo("."), env)[0], "private")  # cargo takes its lock there
    for where in SETTINGS:
        for place in places(where, env)[:1]:
            with suppress(OSError):
                if os.path.isfile(place) and os.path.getsize(place) < LARGEST_SETTINGS:
                    yield PathRule(
                        place, "text", SIGN_IN.sub("", SECRET_LINE.sub("", os.fsdecode(Path(place).read_bytes())))
                    )


def expire(slots: Path, now: float) -> None:
    """Remove the layers that no sandbox has begun to use for a while, and that none is using."""
    for slot in slots.glob("*/*"):
        with suppress(OSError):
            if now - slot.stat().st_mtime > KEPT and not ipc.is_locked(slot / "lock"):
                remove(str(slot))


def remove(folder: str) -> None:
    """Go and overlayfs leave folders that their owner cannot write to."""
    for parent, names, _ in os.walk(folder):
        for path in (os.path.join(parent, name) for name in names):
            if not os.path.islink(path):
                with suppress(OSError):
                    os.chmod(path, 0o700)
    shutil.rmtree(folder, ignore_errors=True)
