"""Reading tasks from what people already keep: a Markdown checklist, or a Backlog.md folder. Neither is written to."""

import re
import textwrap
from collections import Counter
from pathlib import Path
from typing import Any

import yaml
from markdown_it import MarkdownIt

from roost import shapes
from roost.errors import Invalid, TooLarge
from roost.text import excerpt

LARGEST = 4 << 20  # bytes of a file
BOX = re.compile(r"[\s>]*(?:[-*+]|\d+[.)])\s+\[([ \xa0xX])\]\s+(\S.*)")
FRONT_MATTER = re.compile(r"---\n(.*?)\n---(?:\n|$)(.*)", re.DOTALL)
PEOPLE = re.compile(r"^(?:assignee|reporter):.*(?:\n[ -].*)*", re.MULTILINE)
MARKER = re.compile(r"^<!-- [\w:]+ -->\n?", re.MULTILINE)


def read(path: Path) -> list[shapes.NewTask]:
    if not path.is_dir():
        return _checklist(path)
    for folder in (path / "backlog/tasks", path / ".backlog/tasks", path / "tasks", path):
        if folder.is_dir() and folder.name == "tasks":
            return _backlog_md(folder)
    raise Invalid(f"{path} is not a Backlog.md folder, as it has no folder `tasks`.", "Or name a Markdown checklist.")


def _checklist(file: Path) -> list[shapes.NewTask]:
    """Each unticked item is a task, and all that is indented under it is its detail.

    It is known by its first line, and by how many items before it, ticked or not, have the same.
    """
    text = _text(file)
    lines, taken_until, seen, tasks = text.split("\n"), 0, Counter[str](), []
    ticked: dict[str, int] = {}  # the items around this one, which may have been tasks, and the lines where they end
    for token in MarkdownIt("commonmark").parse(text):
        if token.type == "list_item_open" and token.map and token.map[0] >= taken_until:
            start, end = token.map
            if box := BOX.fullmatch(lines[start]):
                seen[key := " ".join(box[2].split())] += 1
                source = f"item:{key}" if seen[key] == 1 else f"item {seen[key]}:{key}"
                ticked = {each: until for each, until in ticked.items() if until > start}
                if box[1] in "xX":
                    ticked[source] = end
                else:
                    detail, taken_until = textwrap.dedent("\n".join(lines[start + 1 : end])), end
                    whole = f"{box[2].strip()}\n{detail}".strip()
                    tasks.append(shapes.NewTask(text=whole, source=source, part_of=list(ticked)))
    if not seen:
        raise Invalid(f"{file} has no checklist.", "Begin each task's line with `- [ ] `.")
    return tasks


def _backlog_md(folder: Path) -> list[shapes.NewTask]:
    """A dependency that is done or archived has no open file, and counts as met."""
    read_in = [found for file in folder.glob("*.md") if (found := _task_file(file))]
    over = {"done", _last_status(folder.parent / "config.yml")}
    still_open = {
        _id(facts["id"]): (facts, body) for facts, body in read_in if str(facts.get("status")).lower() not in over
    }
    put_away = (*folder.parent.glob("completed/*.md"), *folder.parent.glob("archive/*/*.md"))
    known = {*(_id(facts["id"]) for facts, _ in read_in), *(_id(file.stem.partition(" ")[0]) for file in put_away)}
    tasks = []
    for name in sorted(still_open, key=lambda each: [part.zfill(9) for part in re.findall(r"\d+|[^\d.]+", each)]):
        facts, body = still_open[name]
        needed = needs if isinstance(needs := facts.get("dependencies") or [], list) else [needs]
        prefix = name.rstrip("0123456789.")  # which a dependency may leave out
        ids = [prefix + each if each[0].isdigit() else each for each in map(_id, needed) if each]
        if unknown := next((each for each in ids if each not in known), None):
            what = f"{excerpt(facts['id'], 80)} depends on {excerpt(unknown, 80)}, which is no task in {folder.parent}."
            raise Invalid(what, "Add that task, or remove the dependency.")
        after = [f"backlog.md:{each}" for each in ids if each in still_open]
        text = f"{facts['title']}\n\n{MARKER.sub('', body).strip()}".strip()
        tasks.append(shapes.NewTask(text=text, title=str(facts["title"]), after=after, source=f"backlog.md:{name}"))
    return tasks


def _last_status(config: Path) -> str:
    """A project names its own columns, and Backlog.md takes the last for done."""
    match _yaml(_text(config), config) if config.exists() else None:
        case {"statuses": [*_, str(last)]}:
            return last.lower()
    return "done"


def _task_file(file: Path) -> tuple[dict[str, Any], str] | None:
    """None for a file such as a README."""
    if (parts := FRONT_MATTER.fullmatch(_text(file))) is None:
        return None
    facts = _yaml(parts[1], file)
    if not (isinstance(facts, dict) and all(isinstance(facts.get(key), str) and facts[key] for key in ("id", "title"))):
        raise Invalid(f"{file} lacks an `id` or a `title`.")
    return facts, parts[2]


def _yaml(text: str, file: Path) -> Any:
    """Backlog.md's own reader also quotes a bare `@name` among the assignees."""

    def quoted(people: re.Match[str]) -> str:
        return re.sub(r"(?<=[\[, ])(@[\w.-]+)(?=[\],\n]|$)", r"'\1'", people[0])

    try:
        return yaml.load(PEOPLE.sub(quoted, text), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise Invalid(f"{file} cannot be read: {' '.join(str(error).split())}.") from None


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
