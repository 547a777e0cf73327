"""Rules as bubblewrap's arguments."""

import os
import zlib

from roost.sandbox import seccomp
from roost.sandbox.plan import Argument
from roost.sandbox.rules import PathRule, Rules, governing, is_within

# Not `--new-session`: the program would lose its terminal's resizes. The filter stops what that flag is for.
ALWAYS = ("--unshare-user", "--unshare-pid", "--unshare-ipc", "--unshare-uts", "--die-with-parent", "--cap-drop", "ALL")


def arguments(rules: Rules, *, overlays: bool) -> list[Argument]:
    """Without `overlays`, a cache starts empty."""
    words: list[Argument] = [*ALWAYS, "--seccomp", ("hex", seccomp.program().hex()), "--proc", "/proc", "--dev", "/dev"]
    if rules.network is not None:
        words.append("--unshare-net")
    layered = [rule.path for rule in rules.paths if overlays and rule.access == "cache"]
    for rule in rules.paths:
        if rule.access == "cache" or not any(is_within(rule.path, folder) for folder in layered):
            words += _mount(rule, rules, overlays)
    closed = [rule.path for rule in rules.paths if rule.access == "hidden" and os.path.isdir(rule.path)]
    return [*words, *(word for path in (*closed, "/") for word in ("--remount-ro", path)), "--chdir", rules.folder]


def _mount(rule: PathRule, rules: Rules, overlays: bool) -> list[Argument]:
    path = rule.path
    match rule.access:
        case "read":
            return ["--ro-bind", rule.source, path]
        case "write":
            return ["--bind", rule.source, path]
        case "hidden" if not os.path.isdir(path):
            return ["--ro-bind", os.devnull, path]
        case "hidden" | "private":
            return ["--tmpfs", path]
        case "link":
            return ["--symlink", rule.value, path]
        case "copy":
            return ["--perms", "0700" if os.access(path, os.X_OK) else "0600", "--file", ("copy", path), path]
        case "text":
            above = governing(os.path.dirname(path), rules.paths)
            flag = "--file" if above and above.access == "private" else "--ro-bind-data"
            return ["--perms", "0600", flag, ("text", rule.value), path]
        case "cache":
            name = f"{{}}/{zlib.crc32(os.fsencode(path)):08x}"
            if overlays and os.path.isdir(path):
                return ["--overlay-src", path, "--overlay", ("slot", f"{name}.over"), ("slot", f"{name}.work"), path]
            return ["--bind", ("slot", name), path]
