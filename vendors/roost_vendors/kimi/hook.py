"""Kimi Code takes hooks only from its home. So its dialogs are read."""

from roost.vendor import Guard, dialogs

GUARD = Guard(dialog=dialogs(r"\$ (?P<command>[\s\S]+)\nRun this command\?(?:\ncwd: .*)?"))
