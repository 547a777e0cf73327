"""Taking in what another machine says. It is checked against its shape, and its panes get their addresses."""

import json
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cache, reduce
from operator import getitem
from typing import Any, TypeVar, cast

from pydantic import TypeAdapter, ValidationError

from roost import shapes
from roost.errors import RoostError, error_class
from roost.machines.ssh import NAME
from roost.text import cut, excerpt, inert

T = TypeVar("T")
IDS = 10**9  # a remote pane's id is its machine's times this, plus its own
LAUNCH = re.compile(r"[0-9a-f]{1,32}")
NAMING = ("pane", "parent", "sender", "was")  # the fields that hold a pane's name, in any shape
LISTING = ("panes", "conflicts")  # and those that hold several, perhaps among other things
_adapter = cache(TypeAdapter)


class Unreadable(RoostError):
    def __init__(self, why: str) -> None:
        super().__init__(f"What it sent cannot be read: {excerpt(why, 200)}.")


def parse(raw: bytes) -> Any:
    def bounded(kind: Callable[[str], Any]) -> Callable[[str], Any]:
        def read(text: str) -> Any:
            if not abs(number := kind(text)) < 2**63:
                raise ValueError("a number is out of range")
            return number

        return read

    try:
        return json.loads(raw, parse_int=bounded(int), parse_float=bounded(float), parse_constant=bounded(float))
    except (ValueError, RecursionError) as error:
        raise Unreadable(str(error)) from None


def conform(shape: type[T], value: Any) -> T:
    """A field that another version lacks is null, if it may be. One that it adds is dropped."""
    adapter = _adapter(cast(Any, shape))
    try:
        try:
            return cast(T, adapter.validate_python(value))
        except ValidationError as invalid:
            for *path, field in (each["loc"] for each in invalid.errors() if each["type"] == "missing"):
                reduce(getitem, path, value)[field] = None
        return cast(T, adapter.validate_python(value))
    except ValidationError as invalid:
        first = invalid.errors()[0]
        raise Unreadable(f"{'.'.join(map(str, first['loc']))}: {first['msg']}") from None
    except (LookupError, TypeError):
        raise Unreadable("a field is missing") from None


@dataclass(frozen=True)
class Addresses:
    """Rewrites a machine's names and ids as those that mean the same here."""

    machine: str
    number: int
    known: Callable[[], Collection[str]]  # the addresses of its panes
    prompt_id: Callable[[int, str, str], int]  # given a prompt's id there, its pane's address, and its key

    def of(self, name: str) -> str:
        return f"{self.machine}:{excerpt(name, 200)}"

    def pane_id(self, own: int) -> int:
        if not 0 <= own < IDS:
            raise Unreadable("a pane's id is out of range")
        return self.number * IDS + own

    def rewrite(self, value: Any, depth: int = 0) -> Any:
        """Panes and prompts are known by their fields, so this serves any route."""
        if depth > 50:
            raise Unreadable("it is nested too deeply")
        if isinstance(value, list):
            return [self.rewrite(each, depth + 1) for each in value]
        if not isinstance(value, dict):
            return value
        result = {field: self._field(field, each, depth) for field, each in value.items()}
        match result:
            case {"id": int(own), "name": str(name), "phase": _, "launch": str() | None as launch}:
                if not NAME.fullmatch(name) or not LAUNCH.fullmatch(launch or "0"):
                    raise Unreadable("a pane's name or launch is not one that roost gives")
                result |= {"id": self.pane_id(own), "name": self.of(name), "machine": self.machine}
            case {"id": int(own), "pane": str(address), "message": str(key), "queued_at": _}:
                result["id"] = self.prompt_id(own, address, key)
        return result

    def refusal(self, body: Any, pane: str | None) -> RoostError:
        """Its error. A command that this suggests gets the address, or it would act on a local pane of that name."""

        def readdress(text: str) -> str:
            text = inert(cut(text, 1 << 16))
            named = rf"(`roost [a-z]+ |Did you mean )({re.escape(pane or '')}(?=[ `])|[\w.+-]+(?=\?))"
            return re.sub(named, lambda found: found[1] + self.of(found[2]), text) if pane else text

        match body:
            case {"error": {"code": str(code), "message": str(message), "fix": str(fix)}}:
                return error_class(code)(f"On {self.machine}: {readdress(message)}", readdress(fix))
        return Unreadable("it is not one of roost's errors")

    def _field(self, field: str, value: Any, depth: int) -> Any:
        if field in NAMING and isinstance(value, str):
            return self.of(value)
        if field in LISTING and value and isinstance(value, list) and all(isinstance(each, str) for each in value):
            known = self.known()
            return [self.of(each) if self.of(each) in known else each for each in value]
        return self.rewrite(value, depth + 1)


def out_of_reach(pane: shapes.Pane, why: str, last_seen: float) -> shapes.Pane:
    """A pane of a lost machine. Nothing that may have changed since is shown as it was."""
    unknown: Any = {"state": "unknown", "phase": "unreachable", "since": last_seen, "held": why}
    return cast(shapes.Pane, {**pane, **unknown, "ask": None, "unseen": None, "error": None, "exit_code": None})
