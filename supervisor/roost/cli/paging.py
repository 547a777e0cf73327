"""Showing a patch as git would: in the user's colours, through the user's pager."""

import os
import subprocess
import sys
from contextlib import suppress

from roost.text import inert

DEFAULTS = {"meta": "bold", "frag": "cyan", "old": "red", "new": "green"}
SLOTS = {"@": "frag", "-": "old", "+": "new"}


def show_patch(patch: str) -> None:
    """Exact for a pipe, so that `git apply` takes it; inert for a terminal."""
    if not sys.stdout.isatty():
        sys.stdout.buffer.write(patch.encode(errors="surrogateescape"))
        return
    plain = os.environ.get("NO_COLOR") or _git("config", "--get-colorbool", "color.diff", "true") == "false"
    colors = {} if plain else {k: _git("config", "--get-color", f"color.diff.{k}", v) for k, v in DEFAULTS.items()}
    text, own = colored(inert(patch), colors).encode(), _git("config", "pager.diff")
    pager = "cat" if own == "false" else own if own not in ("", "true") else _git("var", "GIT_PAGER") or "cat"
    if subprocess.run(pager, shell=True, input=text, env={"LESS": "FRX", "LV": "-c", **os.environ}).returncode == 127:
        sys.stdout.buffer.write(text)


def colored(patch: str, colors: dict[str, str]) -> str:
    lines, in_header = [], False
    for line in patch.removesuffix("\n").split("\n"):
        in_header = line.startswith("diff --git ") or (in_header and not line.startswith("@@"))
        color = colors.get("meta" if in_header else SLOTS.get(line[:1], ""))
        lines.append(f"{color}{line}\x1b[m\n" if color else f"{line}\n")
    return "".join(lines)


def _git(*args: str) -> str:
    with suppress(OSError):
        return subprocess.run(["git", *args], capture_output=True, text=True).stdout.rstrip("\n")
    return ""
