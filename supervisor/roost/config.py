"""The optional config file. Each table is a named tuple, and a file is checked against their fields.

Dataclasses would add a fifth to the time that the workspace takes to open.
"""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, NamedTuple, NewType, TypeVar, cast, get_args, get_origin

from roost.errors import Invalid
from roost.policy.checking import checked
from roost.terminal.keys import KEY_NAMES, parse_key
from roost.text import suggestion

T = TypeVar("T")
Color = NewType("Color", str)
KeyName = NewType("KeyName", str)
Port = NewType("Port", int)
Host = NewType("Host", str)

_HUES = ("black", "red", "green", "yellow", "blue", "magenta", "cyan", "white")
COLOR_NAMES = (*_HUES, *(f"bright_{hue}" for hue in _HUES))

_PREFIX = KeyName("C-b")

# What follows the prefix: tmux's keys first, then herdr's.
DEFAULT_KEYS = {
    "attention": "a",
    "questions": "i",
    "new_agent": "N",
    "review": "R",
    "fix": "F",
    "tasks": "t",
    "choose": "w",
    "resume": "r",
    "find_session": "S",
    "fork": "B",
    "split_right": "% v",
    "split_down": '" -',
    "focus_left": "Left h",
    "focus_down": "Down j",
    "focus_up": "Up k",
    "focus_right": "Right l",
    "next_pane": "o",
    "last_pane": ";",
    "resize_left": "C-Left M-Left H",
    "resize_down": "C-Down M-Down J",
    "resize_up": "C-Up M-Up K",
    "resize_right": "C-Right M-Right L",
    "swap_previous": "{",
    "swap_next": "}",
    "zoom": "z",
    "rename": ",",
    "close": "x",
    "new_tab": "c",
    "next_tab": "n",
    "previous_tab": "p",
    "break_out": "!",
    "rename_tab": "T",
    "close_tab": "&",
    "scrollback": "[ PPage",
    "search": "/",
    "paste": "]",
    "sidebar": "b",
    "help": "?",
    "detach": "d q",
}


class VendorDefaults(NamedTuple):
    command: str | None = None  # the executable, where it is not the one on PATH
    model: str | None = None
    args: tuple[str, ...] = ()
    gateway: bool = False
    sandbox: bool = False


class Restart(NamedTuple):
    delay: float = 0.5
    max_delay: float = 30.0
    attempts: int = 10
    reset_after: float = 30.0


class Account(NamedTuple):
    vendor: str
    env: Mapping[str, str] = {}

    @property
    def variables(self) -> dict[str, str]:
        return {name: os.path.expanduser(value) for name, value in self.env.items()}


class Limits(NamedTuple):
    delay: float = 60.0
    max_delay: float = 900.0
    attempts: Annotated[int, {"most": 200}] = 50


class Price(NamedTuple):
    """Dollars for a million tokens. Those read from a cache, or written to one, cost as `input` unless given."""

    input: float
    output: float
    cached: float | None = None
    cache_write: float | None = None

    def dollars(self, tokens_in: int, cached: int, cache_write: int, tokens_out: int) -> float:
        read, write = (self.input if rate is None else rate for rate in (self.cached, self.cache_write))
        plain = max(0, tokens_in - cached - cache_write)
        return (plain * self.input + cached * read + cache_write * write + tokens_out * self.output) / 1e6


class Mcp(NamedTuple):
    max_depth: int = 2
    max_panes: int = 8
    allow_shell: bool = False


class Work(NamedTuple):
    checkpoints: bool = True
    checks: int = 2  # that run at once
    check_timeout: float = 600.0


class Forge(NamedTuple):
    poll: float = 60.0  # seconds
    bots: tuple[str, ...] = ()  # accounts without write access whose comments may reach an agent
    rounds: int = 5  # of mending, before following needs the user


class Policy(NamedTuple):
    allow: tuple[str, ...] = ()
    deny: tuple[str, ...] = ()
    protect: tuple[str, ...] = ()


class Sandbox(NamedTuple):
    read: tuple[str, ...] = ()
    write: tuple[str, ...] = ()
    hosts: tuple[Host, ...] = ()
    ports: tuple[Port, ...] = ()
    env: tuple[str, ...] = ()  # patterns for variables that would be taken for secrets


class Notify(NamedTuple):
    bell: bool = True
    desktop: bool = True  # OSC 9
    status: bool = True  # OSC 7501
    command: str | None = None  # run by `sh -c`, with ROOST_NOTIFY_PANE, _KIND and _TEXT set


class Palette(NamedTuple):
    """A colour that is not given is chosen to suit the terminal's background."""

    accent: Color | None = None
    asking: Color | None = None
    working: Color | None = None
    done: Color | None = None
    failed: Color | None = None
    muted: Color | None = None
    border: Color | None = None
    highlight: Color | None = None


class Config(NamedTuple):
    prefix: KeyName = _PREFIX
    mouse: bool = True
    scrollback: Annotated[int, {"most": 100_000}] = 10_000
    keys: Annotated[Mapping[str, tuple[KeyName, ...]], {"names": DEFAULT_KEYS}] = {}
    colors: Palette = Palette()
    notify: Notify = Notify()
    restart: Restart = Restart()
    mcp: Mcp = Mcp()
    policy: Policy = Policy()
    sandbox: Sandbox = Sandbox()
    limits: Limits = Limits()
    accounts: Mapping[str, Account] = {}
    prices: Mapping[str, Price] = {}
    work: Work = Work()
    forge: Forge = Forge()
    vendors: Mapping[str, VendorDefaults] = {}


def load(path: Path) -> Config:
    try:
        config = read_as(Config, path.read_text("utf-8-sig"))
        _check_bindings(config)
        checked(config.policy._asdict())
    except FileNotFoundError:
        return Config()
    except (OSError, ValueError, RecursionError) as error:
        raise Invalid(f"{path} cannot be read: {error}.") from None
    except Invalid as error:
        raise Invalid(f"{path}: {error.message}", error.fix) from None
    return config


def read_as(kind: type[T], toml: str) -> T:
    """The settings in a file's text."""
    import tomllib  # which a user with no file need not wait for

    return cast(T, _read(kind, tomllib.loads(toml), ""))


def _read(kind: Any, value: object, key: str) -> Any:
    """`value` as the type `kind`. `key` is where it stands in the file."""
    limits = {}
    if get_origin(kind) is Annotated:
        kind, limits = get_args(kind)
    if type(None) in get_args(kind):
        kind = get_args(kind)[0]
    if _is_table(kind):
        table = _table(value, key, kind._fields)
        for name in kind._fields:
            if name not in kind._field_defaults and name not in dict(table):
                raise Invalid(f"`{key}` lacks `{name}`.")
        return kind(**{n: _read(kind.__annotations__[n], v, _join(key, n)) for n, v in table})
    if get_origin(kind) is Mapping:
        return {n: _read(get_args(kind)[1], v, _join(key, n)) for n, v in _table(value, key, limits.get("names"))}
    if get_origin(kind) is tuple:
        if get_args(kind)[0] is KeyName and isinstance(value, str):
            value = [value]
        if isinstance(value, dict) and _is_table(get_args(kind)[0]):
            raise Invalid(f"`{key}` must be a list of tables.", f"Begin each with a line `[[{key}]]`.")
        if not isinstance(value, list):
            raise Invalid(f"`{key}` must be a list, not {value!r}.", 'Write it as ["one", "two"].')
        return tuple(_read(get_args(kind)[0], each, key) for each in value)
    return _read_scalar(kind, value, key, limits.get("most", 10**9))


def _is_table(kind: Any) -> bool:
    return hasattr(kind, "_fields")


def _read_scalar(kind: Any, value: Any, key: str, most: int) -> Any:
    if kind is Color:
        color = str(value)
        if color in COLOR_NAMES or re.fullmatch(r"#[0-9a-fA-F]{6}|1?[0-9]{1,2}|2[0-4][0-9]|25[0-5]", color):
            return color
        advice = suggestion(color, COLOR_NAMES, "`") or 'Use a name such as "blue", a number up to 255, or "#rrggbb".'
        raise Invalid(f"`{key}` is {value!r}, which is not a colour.", advice)
    if kind is Port:
        if type(value) is int and 0 < value < 1 << 16:
            return value
        raise Invalid(f"`{key}` holds {value!r}, which is not a port.", "Use a number from 1 to 65535.")
    if kind is Host:
        if isinstance(value, str) and re.fullmatch(r"(?a)(\*|(\*\.)?[\w.-]+|\[[\da-f:]+\])(:\d+)?|[\da-f:]+", value):
            return value
        raise Invalid(f"`{key}` holds {value!r}, which is not a host.", 'Write it as "example.com" or "*.example.com".')
    if kind is KeyName:
        if isinstance(value, str) and parse_key(value):
            return value
        guess = re.sub(r"(?i)\b(?:(c)(?:trl|ontrol)|(s)hift|(m)eta|alt)[-+]", _tmux_prefix, str(value))
        advice = f"Did you mean `{guess}`?" if parse_key(guess) else suggestion(guess, KEY_NAMES, "`")
        raise Invalid(f"`{key}` is {value!r}, which is not a key.", advice or 'Use tmux\'s names, such as "C-a".')
    if type(value) is not kind and (kind, type(value)) != (float, int):
        wanted = {bool: "true or false", int: "a whole number", float: "a number", str: "text in quotes"}[kind]
        raise Invalid(f"`{key}` is {value!r}.", f"It must be {wanted}.")
    if kind in (int, float) and not 0 <= value <= most:
        raise Invalid(f"`{key}` is {value!r}.", f"It must be from 0 to {most:,}.")
    return value


def _table(value: object, key: str, names: Iterable[str] | None) -> Iterable[tuple[str, object]]:
    if not isinstance(value, dict):
        raise Invalid(f"`{key}` must be a table, not {value!r}.", f"Put its settings under a line `[{key}]`.")
    for name in value:
        if names is not None and name not in names:
            advice = suggestion(name, names, "`") or f"The settings here are {', '.join(names)}."
            raise Invalid(f"{_join(key, name)!a} is not a setting.".replace("'", "`"), advice)
    return value.items()


def _check_bindings(config: Config) -> None:
    owners = {parse_key(config.prefix): "prefix"}
    for action, names in config.keys.items():
        for name in names:
            if (owner := owners.setdefault(parse_key(name), f"keys.{action}")) != f"keys.{action}":
                raise Invalid(f"`{owner}` and `keys.{action}` both use {name!r}.", "Give one of them another key.")


def _tmux_prefix(found: re.Match[str]) -> str:
    return (found[1] or found[2] or "M").upper() + "-"


def _join(table: str, name: str) -> str:
    return f"{table}.{name}" if table else name
