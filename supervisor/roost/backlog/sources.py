"""Reading tasks from what people already keep: a Markdown checklist, or a Backlog.md folder. Neither is written to."""

import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml
from markdown_it import MarkdownIt

from roost import shapes
from roost.errors import Invalid, TooLarge

LARGEST = 4 << 20  # bytes of a file
BOX = re.compile(r"[\s>]*(?:[-*+]|\d+[.)])\s+\[([ xX])\]\s+(\S.*)")
FRONT_MATTER = re.compile(r"---\n(.*?)\n---(?:\n|$)(.*)", re.DOTALL)
MARKER = re.compile(r"^<!-- [\w:]+ -->\n?", re.MULTILINE)


def read(path: Path) -> list[shapes.NewTask]:
    if not path.is_dir():
        return list(_checklist(_text(path)))
    for folder in (path / "backlog/tasks", path / ".backlog/tasks", path / "tasks", path):
        if folder.is_dir() and folder.name == "tasks":
            return _backlog_md(folder)
    raise Invalid(f"{path} is not a Backlog.md folder, as it has no folder `tasks`.", "Or name a Markdown checklist.")


def _checklist(text: str) -> Iterator[shapes.NewTask]:
    """Each unticked item is a task, and all that is indented under it is its detail. It is known by its first line."""
    lines, taken_until = text.split("\n"), 0
    for token in MarkdownIt("commonmark").parse(text):
        if token.type == "list_item_open" and token.map and token.map[0] >= taken_until:
            start, end = token.map
            if (box := BOX.fullmatch(lines[start])) and box[1] == " ":
                title, detail, taken_until = box[2].strip(), textwrap.dedent("\n".join(lines[start + 1 : end])), end
                yield shapes.NewTask(text=f"{title}\n{detail}".strip(), source=f"item:{' '.join(title.split())}")


def _backlog_md(folder: Path) -> list[shapes.NewTask]:
    """A dependency that is done or archived has no open file, and counts as met."""
    read_in = [found for file in folder.glob("*.md") if (found := _task_file(file))]
    still_open = {
        _id(facts["id"]): (facts, body) for facts, body in read_in if str(facts.get("status")).lower() != "done"
    }
    tasks = []
    for name in sorted(still_open, key=lambda each: [part.zfill(9) for part in re.findall(r"\d+|[^\d.]+", each)]):
        facts, body = still_open[name]
        needed = needs if isinstance(needs := facts.get("dependencies") or [], list) else [needs]
        after = [f"backlog.md:{each}" for each in map(_id, needed) if each in still_open]
        text = f"{facts['title']}\n\n{MARKER.sub('', body).strip()}".strip()
        tasks.append(shapes.NewTask(text=text, title=str(facts["title"]), after=after, source=f"backlog.md:{name}"))
    return tasks


def _task_file(file: Path) -> tuple[dict[str, Any], str] | None:
    """None for a file such as a README."""
    if (parts := FRONT_MATTER.fullmatch(_text(file))) is None:
        return None
    try:
        # Backlog.md's own reader quotes a bare `@name` first too.
        facts = yaml.load(re.sub(r"(?<=[\[, ])(@[\w.-]+)(?=[\],\n]|$)", r"'\1'", parts[1]), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise Invalid(f"{file} cannot be read: {' '.join(str(error).split())}.") from None
    if not (isinstance(facts, dict) and all(isinstance(facts.get(key), str) and facts[key] for key in ("id", "title"))):
        raise Invalid(f"{file} lacks an `id` or a `title`.")
    return facts, parts[2]


def _id(written: object) -> str:
    return re.sub(r"(?<!\d)0+(?=\d)", "", written.lower()) if isinstance(written, str) else ""


def _text(file: Path) -> str:
    try:
        with file.open(encoding="utf-8-sig") as opened:
            text = opened.read(LARGEST + 1)
    except OSError as error:
        raise Invalid(f"Cannot read {file}: {error.strerror}.") from None
    except UnicodeDecodeError as error:
        raise Invalid(f"{file} is not UTF-8: byte {error.start} is {error.reason}.", "Save it as UTF-8.") from None
    if len(text) > LARGEST:
        raise TooLarge(f"{file} is over {LARGEST >> 20} MiB.")
    return text
