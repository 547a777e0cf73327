"""Taking in what another machine says. It is checked against its shape."""

import json
from collections.abc import Callable
from functools import cache, reduce
from operator import getitem
from typing import Any, TypeVar, cast

from pydantic import TypeAdapter, ValidationError

from roost import shapes
from roost.errors import RoostError
from roost.text import excerpt

T = TypeVar("T")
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


def out_of_reach(pane: shapes.Pane, why: str, last_seen: float) -> shapes.Pane:
    """A pane of a lost machine. Nothing that may have changed since is shown as it was."""
    unknown: Any = {"state": "unknown", "phase": "unreachable", "since": last_seen, "held": why}
    passing = dict.fromkeys(
        ("ask", "unseen", "error", "earlier_error", "exit_code", "hold", "limited_until", "retrying", "check")
    ) | {"doing": None, "doing_since": None, "landing": None}
    return cast(shapes.Pane, {**pane, **unknown, **passing, "checking": False, "actions": [], "failed_prompt": None})
