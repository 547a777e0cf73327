"""The task: what a script may ask for, and no more."""

import json
from dataclasses import dataclass
from typing import Any

from roost.catalog import SHELL, registry
from roost.errors import Invalid, TooLarge
from roost.prompts import is_command, vetted
from roost.text import excerpt

VERSION = 1
LARGEST = 1 << 20  # bytes
LONGEST_ID = 256
LONGEST_RUN = 30 * 86400  # seconds
FIELDS = {"version": int, "taskId": str, "vendor": str, "prompt": str, "maxDurationMs": int}


@dataclass(frozen=True)
class Task:
    id: str | None
    vendor: str
    prompt: str
    seconds: float | None


def read(source: str) -> bytes:
    """A file's bytes, or for `-` standard input's."""
    try:
        with open(0 if source == "-" else source, "rb", closefd=source != "-") as file:
            raw = file.read(LARGEST + 1)
    except OSError as error:
        raise Invalid(f"Cannot read the task {source}: {error.strerror}.") from None
    if len(raw) > LARGEST:
        raise TooLarge("The task is over 1 MiB.", "Put the text in a file, and name the file in the prompt.")
    return raw


def decode(raw: bytes) -> dict[str, Any]:
    try:
        document = json.loads(raw.decode("utf-8-sig"), object_pairs_hook=_once_each)
    except UnicodeDecodeError as error:
        raise Invalid(f"The task is not UTF-8: byte {error.start} is {error.reason}.") from None
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise Invalid(f"The task is not one JSON object: {error.msg.removesuffix(' at')} at {where}.") from None
    except (RecursionError, ValueError):
        raise Invalid("The task nests too deeply, or holds too long a number.") from None
    if not isinstance(document, dict):
        raise Invalid("The task must be a JSON object.")
    return document


def id_of(document: dict[str, Any]) -> str | None:
    """The task's id if that is sound, so that even a refusal can name it."""
    name = document.get("taskId")
    return name if isinstance(name, str) and name.strip() and len(name) <= LONGEST_ID else None


def parse(document: dict[str, Any]) -> Task:
    if unknown := [name for name in document if name not in FIELDS]:
        raise Invalid(f"The task has the unknown field '{excerpt(unknown[0], 80)}'.", f"It takes {', '.join(FIELDS)}.")
    for name, kind in FIELDS.items():
        if name not in document:
            raise Invalid(f"The task lacks {name}.")
        if type(document[name]) is not kind:
            raise Invalid(f"The task's {name} must be {'a string' if kind is str else 'an integer'}.")
    if document["version"] != VERSION:
        raise Invalid(f"The task's version must be {VERSION}.")
    if id_of(document) is None:
        raise Invalid(f"The task's taskId must have 1 to {LONGEST_ID} characters, and not be blank.")
    if not 0 < document["maxDurationMs"] <= LONGEST_RUN * 1000:
        raise Invalid(f"The task's maxDurationMs must be from 1 to {LONGEST_RUN * 1000}, which is 30 days.")
    return Task(document["taskId"], document["vendor"], document["prompt"], document["maxDurationMs"] / 1000)


def check(task: Task, pinned: str | None) -> None:
    """Refuse a task that would not be one turn of an allowed agent."""
    name = excerpt(task.vendor, 80)
    if pinned not in (None, task.vendor):
        raise Invalid(f"The task names the vendor '{name}', but --vendor allows only {pinned}.")
    if task.vendor == SHELL or registry.vendor(task.vendor[:80]).store is None:
        raise Invalid(f"roost cannot read the turns of {name}, so it cannot run a task.")
    # Several CLIs run a line that begins with `!` in a shell, and ask nobody.
    if is_command(vetted(task.prompt)):
        raise Invalid("The prompt begins like a command to the CLI, which has no turn.", "Begin it with a word.")


def _once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, value in pairs:
        if name in fields:
            raise Invalid(f"The task has the field '{excerpt(name, 80)}' twice.")
        fields[name] = value
    return fields
