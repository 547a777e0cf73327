"""aider has no hooks. So its dialogs are read."""

from roost.vendor import Approvals, Forbidden, Guard, Start, dialogs


def approvals(start: Start, forbidden: Forbidden) -> Approvals:
    """It always asks before a command, to which `--yes-always` says no. To opening a file, that says yes."""
    import yaml

    configs = [start.read(folder / ".aider.conf.yml", yaml.safe_load) for folder in (start.home, start.cwd)]
    by_variable = start.env.get("AIDER_YES_ALWAYS", "").lower() in ("true", "yes", "on", "1")
    by_flag = any(arg.startswith("--yes") for arg in start.args)
    agrees = by_flag or by_variable or any(config.get("yes-always") for config in configs)
    return Approvals(gap="with `--yes-always` it opens any file unasked" if agrees and forbidden.protect else None)


GUARD = Guard(
    dialog=dialogs(
        r"(?P<command>.+)\nRun shell command\?",
        r"(?P<command>[\s\S]+\n.+)\nRun shell commands?\?",
        r"(?P<path>.+)\n(?:Create new file|Allow edits to file)[\s\S]*",
    ),
    approvals=approvals,
)
