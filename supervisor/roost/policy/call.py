"""A tool call, and the paths among its arguments."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

PATH_KEY = re.compile(r"(?i)path|file(?!_?(text|content))|dir|folder|uri|glob|include|source|destination|target|cwd")
FOLDER_KEY = re.compile(r"(?i)(work(ing)?_?)?dir(ectory)?(_?path)?|cwd|path")  # other paths may start from it
EXCLUDING_KEY = re.compile(r"(?i)exclude|ignore")
PATCHED = re.compile(r"^\s*\*\*\* (?:\w+ File|Move to): (.+)$", re.MULTILINE)


class ToolUse(NamedTuple):
    tool: str
    command: str | None = None  # of a shell tool
    arguments: object = None
    cwd: str | None = None
    whole: bool = True

    @property
    def paths(self) -> list[str]:
        return list(_paths(self.arguments))

    @property
    def folders(self) -> list[str]:
        given = self.arguments.items() if isinstance(self.arguments, dict) else ()
        return [value for key, value in given if isinstance(value, str) and FOLDER_KEY.fullmatch(key)]

    @property
    def subject(self) -> str:
        """The call in brief: its command, or its tool with the files or the arguments."""
        if self.command is not None:
            return self.command
        given = " ".join(self.paths) or (json.dumps(self.arguments, ensure_ascii=False) if self.arguments else "")
        return f"{self.tool} {given}".strip()


def patched(text: str) -> list[str]:
    """The files of a patch in the format of `apply_patch`."""
    return [path.strip() for path in PATCHED.findall(text)]


def _paths(value: object, key: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for name, each in value.items():
            yield from _paths(each, name)
    elif isinstance(value, list):
        for each in value:
            yield from _paths(each, key)
    elif isinstance(value, str) and value.lstrip().startswith("*** Begin Patch"):
        yield from patched(value)
    elif isinstance(value, str) and PATH_KEY.search(key) and not EXCLUDING_KEY.search(key):
        yield value.removeprefix("file://").removeprefix("@")
