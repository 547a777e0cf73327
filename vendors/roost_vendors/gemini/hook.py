"""Gemini CLI takes hooks only from its home, or from files that root owns. So its dialogs are read."""

from roost.vendor import Guard, dialogs

GUARD = Guard(
    dialog=dialogs(
        r"Shell  .*\n(?P<command>[\s\S]+)\nAllow execution of .*",
        r"(?:WriteFile +Writing to|Edit) +(?P<path>[^:\n]+)[\s\S]*",
    )
)
