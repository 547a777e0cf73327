"""Giving another machine's panes and prompts their addresses here. A reply's shape says where it names one."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cache, partial
from types import UnionType
from typing import Any, NotRequired, Union, get_args, get_origin, get_type_hints

from typing_extensions import is_typeddict

from roost import shapes
from roost.errors import RoostError, error_class
from roost.host import untrusted
from roost.machines.intake import Unreadable, conform
from roost.machines.ssh import NAME
from roost.shapes.meanings import Advice, PaneName, PaneOrBranch, Time
from roost.text import cut, excerpt, inert

IDS = 10**9  # a remote pane's id is its machine's times this, plus its own
LAUNCH = re.compile(r"[0-9a-f]{1,32}")
KIND = re.compile(r"[a-z_.]{1,64}")
LAST_TIME = 2**35  # seconds; a date much later than this cannot be printed
DEEPEST = 50  # of an event's data
SUGGESTION = re.compile(r"(`roost [a-z]+ |Did you mean )([\w.+-]+)")
# What is to be rewritten in an event's data, by its kind or by the first word of that.
EVENT_DATA: dict[str, dict[str, Any]] = {
    "budget.passed": {"why": Advice},
    "conflicts.changed": {"conflicts": list[PaneOrBranch]},
    "launch.exited": {"error": shapes.Error},
    "limit.met": {"resets_at": Time, "until": Time},
    "pane.derived": {"from": PaneName},
    "pane.held": {"held": Advice},
    "pane.hold": {"hold": shapes.Hold},
    "pane.limited": {"until": Time},
    "pane.moved": {"to": PaneName},
    "pane.renamed": {"was": PaneName},
    "pane.state": {"held": Advice},
    "pane.warning": {"warning": Advice},
    "prompt": {"sender": PaneName, "why": Advice},
    "task.changed": {"why": Advice},
}
_field_types = cache(partial(get_type_hints, include_extras=True))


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

    def rewrite(self, shape: Any, value: Any) -> Any:
        """A value that has been checked against `shape`. What that leaves open stays as it is."""
        match value:
            case str() if shape == PaneName:
                return self.of(value)
            case str() if shape == PaneOrBranch:
                return self._if_pane(value)
            case str() if shape == Advice:
                return self._advice(value)
            case int() | float() if shape == Time:
                return min(max(value, 0), LAST_TIME)
            case list() if get_origin(shape) is list:
                return [self.rewrite(get_args(shape)[0], each) for each in value]
            case dict() if get_origin(shape) is dict:
                return {key: self.rewrite(get_args(shape)[1], each) for key, each in value.items()}
            case dict() if is_typeddict(shape):
                return self._adopt(shape, self._fields(_field_types(shape), value))
            case _ if get_origin(shape) in (Union, UnionType, NotRequired):
                return self.rewrite(get_args(shape)[0], value)  # in a reply, the only other choice is None
        return value

    def event(self, theirs: shapes.Event, keys: Mapping[int, str]) -> shapes.Event:
        """`keys` are those of the prompts that it may name."""
        if not KIND.fullmatch(kind := theirs["kind"]):
            raise Unreadable("an event's kind is not one that roost gives")
        _check_depth(theirs["data"])
        event: shapes.Event = self.rewrite(shapes.Event, theirs)
        types = EVENT_DATA.get(kind) or EVENT_DATA.get(kind.partition(".")[0], {})
        data = event["data"] = self._fields(types, event["data"])
        if isinstance(number := data.get("prompt"), int):
            data["prompt"] = self.prompt_id(number, event["pane"] or "", keys.get(number, ""))
        return event

    def refusal(self, body: Any, pane: str | None) -> RoostError:
        match body:
            case {"error": {"code": str(code), "message": str(message), "fix": str(fix)}}:
                message, fix = (self._advice(inert(cut(text, 1 << 16)), pane) for text in (message, fix))
                actions = conform(list[str], body["error"].get("actions", []))
                return error_class(code)(f"On {self.machine}: {message}", fix, actions=actions)
        return Unreadable("it is not one of roost's errors")

    def _fields(self, types: Mapping[str, Any], value: dict[str, Any]) -> dict[str, Any]:
        return {field: self.rewrite(types.get(field), each) for field, each in value.items()}

    def _adopt(self, shape: Any, value: dict[str, Any]) -> dict[str, Any]:
        """What a shape needs as a whole, once its fields are rewritten."""
        match shape:
            case shapes.Pane:
                if not NAME.fullmatch(value["name"]) or not LAUNCH.fullmatch(value["launch"] or "0"):
                    raise Unreadable("a pane's name or launch is not one that roost gives")
                pane_id, address = self.pane_id(value["id"]), self.of(value["name"])
                return value | {"id": pane_id, "name": address, "machine": self.machine}
            case shapes.Prompt:
                return value | {"id": self.prompt_id(value["id"], value["pane"], value["message"])}
            case shapes.Hit:
                return value | {"machine": self.machine}
            case shapes.Screen:
                return value | {"text": untrusted.screen(value["text"])}
        return value

    def _advice(self, text: str, pane: str | None = None) -> str:
        """A suggested command gets the address, or it would act on a local pane of that name."""
        return SUGGESTION.sub(lambda it: it[1] + (self.of(it[2]) if it[2] == pane else self._if_pane(it[2])), text)

    def _if_pane(self, name: str) -> str:
        return self.of(name) if self.of(name) in self.known() else name


def _check_depth(value: object, depth: int = 0) -> None:
    if depth > DEEPEST:
        raise Unreadable("it is nested too deeply")
    for each in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        _check_depth(each, depth + 1)
