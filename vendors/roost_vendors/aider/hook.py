"""aider has no hooks. So its dialogs are read."""

from roost.vendor import Guard, dialogs

GUARD = Guard(
    dialog=dialogs(
        r"(?P<command>.+)\nRun shell command\?",
        r"(?P<command>[\s\S]+\n.+)\nRun shell commands?\?",
        r"(?P<path>.+)\n(?:Create new file|Allow edits to file)[\s\S]*",
    )
)
