"""Grok takes hooks for one launch only with another agent in place of its own. So its dialogs are read."""

from roost.vendor import Guard, dialogs

GUARD = Guard(dialog=dialogs(r"(?P<command>[\s\S]+)\n.+"))
