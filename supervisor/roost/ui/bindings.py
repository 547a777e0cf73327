"""Which key does what after the prefix, and how to tell a person."""

from roost.config import DEFAULT_KEYS, Config
from roost.terminal.keys import Key, key_name, parse_key

_DIRECTIONS = ("left", "down", "up", "right")
_HELP = {
    "Agents": {
        "attention": "go to the longest waiting",
        "questions": "answer open questions",
        "new_agent": "start an agent",
        "review": "review, undo or land its work",
        "fix": "hand it its failed check",
        "tasks": "the board of tasks",
        "choose": "choose a pane",
        "resume": "resume it, or end its hold",
        "find_session": "search all conversations",
        "fork": "fork it, or hand it off",
    },
    "Panes": {
        "split_right": "split to the right",
        "split_down": "split downward",
        " ".join(f"focus_{way}" for way in _DIRECTIONS): "move the focus (or arrows)",
        " ".join(f"resize_{way}" for way in _DIRECTIONS): "resize (or Ctrl+arrows)",
        "next_pane last_pane": "next pane, last pane",
        "swap_previous swap_next": "swap with a neighbour",
        "zoom": "zoom",
        "rename": "rename",
        "close": "close",
    },
    "Tabs": {
        "new_tab": "new tab",
        "next_tab previous_tab": "next, previous (or 1 to 9)",
        "break_out": "move the pane to a new tab",
        "rename_tab": "rename",
        "close_tab": "close",
    },
    "Text": {
        "scrollback": "scroll, select and copy",
        "search": "search the scrollback",
        "paste": "paste the last copy",
    },
    "Workspace": {"sidebar": "show or hide the sidebar", "help": "these keys", "detach": "detach; panes run on"},
}


class Bindings:
    def __init__(self, config: Config) -> None:
        self.prefix = parse_key(config.prefix) or Key("")
        defaults = {action: keys.split() for action, keys in DEFAULT_KEYS.items() if action not in config.keys}
        named = [(name, action) for table in (defaults, config.keys) for action in table for name in table[action]]
        self.actions = {key: action for name, action in named if (key := parse_key(name))}

    @property
    def prefix_name(self) -> str:
        return _spoken(self.prefix)

    def keys(self, action: str) -> list[str]:
        """An action's keys: those that are one character, if it has any."""
        names = [_spoken(key) for key, its_action in self.actions.items() if its_action == action]
        return [name for name in names if len(name) == 1] or names

    def hints(self, **meanings: str) -> str:
        return " · ".join(f"{keys[0]} {meaning}" for action, meaning in meanings.items() if (keys := self.keys(action)))

    def help(self) -> dict[str, list[tuple[str, str]]]:
        return {
            title: [
                (keys, meaning)
                for actions, meaning in entries.items()
                if (keys := " ".join(key for action in actions.split() for key in self.keys(action)))
            ]
            for title, entries in _HELP.items()
        }


def _spoken(key: Key) -> str:
    *mods, name = key_name(key).replace("C-", "Ctrl\n").replace("M-", "Alt\n").replace("S-", "Shift\n").split("\n")
    return "+".join([*mods, name.upper() if "Ctrl" in mods and len(name) == 1 else name])
