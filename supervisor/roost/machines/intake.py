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
LAST_TIME = 2**35  # seconds; a date much later than this cannot be printed

# A field means the same in every shape.
NAMING = ("pane", "parent", "sender", "moved_to", "budget_of")
ADVISING = ("why", "held", "fix", "needs", "warning", "warnings", "note")  # these may suggest a command
TIME = re.compile(r"(.*_)?(at|since|until)")
VERBATIM = ("arguments",)  # an agent's own JSON
SUGGESTION = re.compile(r"(`roost [a-z]+ |Did you mean )([\w.+-]+)")
EMPTY: dict[str, Callable[[], object]] = {"list_type": list, "bool_type": bool}  # by pydantic's complaint at a null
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
    """A field that another version lacks is null, false or empty, if it may be. One that it adds is dropped."""
    adapter = _adapter(cast(Any, shape))
    try:
        return cast(T, adapter.validate_python(value))
    except ValidationError as invalid:
        missing = {each["loc"] for each in invalid.errors() if each["type"] == "missing"}
    for place in missing:
        _put(value, place, None)
    try:
        return cast(T, adapter.validate_python(value))
    except ValidationError as invalid:
        for each in invalid.errors():
            if each["loc"] not in missing or each["type"] not in EMPTY:
                raise Unreadable(f"{'.'.join(map(str, each['loc']))}: {each['msg']}") from None
            _put(value, each["loc"], EMPTY[each["type"]]())
    return cast(T, adapter.validate_python(value))


def _put(value: Any, place: tuple[int | str, ...], filler: object) -> None:
    try:
        reduce(getitem, place[:-1], value)[place[-1]] = filler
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
        """Panes, prompts and hits are known by their fields, so this serves any route."""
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
                result["conflicts"] = [self._if_pane(str(each)) for each in result.get("conflicts") or ()]
            case {"session": _, "snippet": _}:
                result["machine"] = self.machine
            case {"id": int(own), "pane": str(address), "message": str(key), "queued_at": _}:
                result["id"] = self.prompt_id(own, address, key)
        return result

    def refusal(self, body: Any, pane: str | None) -> RoostError:
        match body:
            case {"error": {"code": str(code), "message": str(message), "fix": str(fix)}}:
                message, fix = (self._advice(inert(cut(text, 1 << 16)), pane) for text in (message, fix))
                actions = conform(list[str], body["error"].get("actions", []))
                return error_class(code)(f"On {self.machine}: {message}", fix, actions=actions)
        return Unreadable("it is not one of roost's errors")

    def _field(self, field: str, value: Any, depth: int) -> Any:
        match value:
            case str() if field in NAMING:
                return self.of(value)
            case str() if field in ADVISING:
                return self._advice(value)
            case list() if field in ADVISING:
                return [self._advice(str(each)) for each in value]
            case int() | float() if TIME.fullmatch(field):
                return min(max(value, 0), LAST_TIME)
        return value if field in VERBATIM else self.rewrite(value, depth + 1)

    def _advice(self, text: str, pane: str | None = None) -> str:
        """A suggested command gets the address, or it would act on a local pane of that name."""
        return SUGGESTION.sub(lambda it: it[1] + (self.of(it[2]) if it[2] == pane else self._if_pane(it[2])), text)

    def _if_pane(self, name: str) -> str:
        return self.of(name) if self.of(name) in self.known() else name


def out_of_reach(pane: shapes.Pane, why: str, last_seen: float) -> shapes.Pane:
    """A pane of a lost machine. Nothing that may have changed since is shown as it was."""
    unknown: Any = {"state": "unknown", "phase": "unreachable", "since": last_seen, "held": why}
    passing = dict.fromkeys(
        ("ask", "unseen", "error", "earlier_error", "exit_code", "hold", "limited_until", "retrying", "check")
    ) | {"doing": None, "doing_since": None, "landing": None}
    return cast(shapes.Pane, {**pane, **unknown, **passing, "checking": False, "actions": [], "failed_prompt": None})
