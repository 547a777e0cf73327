"""Joining all that roost adds to one launch, so that no part undoes another, or the user's own settings."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from roost.errors import Invalid
from roost.vendor import Extra

FRONT_MATTER = re.compile(r"---\n(\{.*\})\n---\n")  # a Markdown file that is only that, written as JSON


def combine(extras: Iterable[Extra], env: Mapping[str, str], args: Sequence[str], cwd: str) -> tuple[Extra, list[str]]:
    """One extra, and the user's arguments less those that it has absorbed.

    Variables and files of one name are merged where they hold JSON objects, over the user's own in `env`.
    """
    runs: list[tuple[str, ...]] = []
    variables: dict[str, str] = {}
    files: dict[str, str] = {}
    theirs = list(args)
    for extra in extras:
        runs.append(extra.args)
        theirs = [arg for arg in theirs if arg not in extra.drops]
        for flag, name in extra.absorbs.items():
            while (value := _take(flag, theirs)) is not None:
                files[name] = _merged(_settings(flag, value, cwd), files.get(name, "{}"))
        variables |= {name: _merged(variables.get(name, env.get(name)), text) for name, text in extra.env.items()}
        files |= {name: _merged(files.get(name), text) for name, text in extra.files.items()}
    return Extra(args=tuple(word for run in dict.fromkeys(runs) for word in run), env=variables, files=files), theirs


def _take(flag: str, args: list[str]) -> str | None:
    for at, arg in enumerate(args):
        if arg.startswith(f"{flag}="):
            return args.pop(at).partition("=")[2]
        if arg == flag and args[at + 1 :]:
            del args[at]
            return args.pop(at)
    return None


def _settings(flag: str, value: str, cwd: str) -> str:
    """A flag's value is JSON, or names a file of it."""
    try:
        text = value if value.lstrip().startswith("{") else Path(cwd, value).read_text("utf-8-sig")
    except (OSError, ValueError) as error:
        raise Invalid(f"The file of {flag} cannot be read: {error}.") from None
    if _object(text) is None:
        raise Invalid(f"The settings of {flag} are not a JSON object.")
    return text


def _object(text: str | None) -> dict[str, Any] | None:
    try:
        found = json.loads(text or "")
    except (ValueError, RecursionError):
        return None
    return found if isinstance(found, dict) else None


def _merged(under: str | None, over: str) -> str:
    if (front := FRONT_MATTER.fullmatch(over)) and (other := FRONT_MATTER.fullmatch(under or "")):
        return f"---\n{_merged(other[1], front[1])}\n---\n"
    below, above = _object(under), _object(over)
    return over if below is None or above is None else json.dumps(_joined(below, above))


def _joined(under: Any, over: Any) -> Any:
    if isinstance(under, dict) and isinstance(over, dict):
        return under | {key: _joined(under.get(key), value) for key, value in over.items()}
    return under + over if isinstance(under, list) and isinstance(over, list) else over
