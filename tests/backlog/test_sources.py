from pathlib import Path

import pytest

from backlog.shop import Shop
from repositories import contents
from roost.backlog import sources, verdicts
from roost.errors import Invalid

WRITTEN = Path(__file__).with_name("written")
CHECKLIST = """# Plan

- [x] Open the shop
  - [ ] Hang the sign
- [ ] Add discount codes
  Codes such as TEA10.

  - [ ] refuse unknown ones
* A note, and no task
1. [ ] Größe für Tee

```
- [ ] only an example
```
"""


@pytest.mark.parametrize("saved", [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")])
def test_a_checklist(tmp_path, saved):
    (file := tmp_path / "TODO.md").write_bytes(saved(CHECKLIST))
    assert [task["text"] for task in sources.read(file)] == [
        "Hang the sign",
        "Add discount codes\nCodes such as TEA10.\n\n- [ ] refuse unknown ones",
        "Größe für Tee",
    ]


def test_a_folder_that_backlog_md_wrote_is_imported_once_and_left_alone(bare):
    shop, before = Shop(bare, "goose"), contents(WRITTEN)
    added = bare.json("tasks", "import", WRITTEN, cwd=shop.folder)
    assert [(task["name"], task["after"]) for task in added] == [
        ("add-discount-codes", []),
        ("validate-codes", []),
        ("show-the-discount-on", ["add-discount-codes"]),
        ("größe-für-tee", ["show-the-discount-on"]),
    ]
    text = bare.client.task("add-discount-codes")["text"]
    assert ("not case-sensitive" in text, "#2 The total never goes below 0" in text, "<!--" in text) == (
        True,
        True,
        False,
    )
    assert (bare.json("tasks", "import", WRITTEN / "backlog", cwd=shop.folder), contents(WRITTEN)) == ([], before)


@pytest.mark.parametrize("content", [b"---\nid: [\n---\n", b"---\ntitle: No id\n---\n", b"\xff\xfe-\x00"])
def test_a_bad_file_is_named(tmp_path, content):
    (tmp_path / "tasks").mkdir(), (tmp_path / "tasks/task-1.md").write_bytes(content)
    with pytest.raises(Invalid, match=r"task-1\.md"):
        sources.read(tmp_path)


@pytest.mark.parametrize(
    ("reply", "verdict"),
    [
        ("Fine.\nVERDICT: approve\n", "approve"),
        ("**VERDICT:** `changes`", "changes"),
        ("```\nVERDICT: approve\n```", "approve"),
        ("> VERDICT: approve", None),
        ("VERDICT: approve\nOr rather not.", None),
        ("VERDICT: approve with changes", None),
        ("", None),
    ],
)
def test_only_a_last_line_is_a_verdict(reply, verdict):
    assert verdicts.verdict(reply) == verdict


def test_comments_are_read_through_markdown():
    found = verdicts.comments("Two things:\n1. **a b.py:3-5**: Too long.\nsrc/c.py:7: At 12:30: no.\nSee line 3: odd")
    assert [tuple(each.values()) for each in found] == [("a b.py", 3, "Too long."), ("src/c.py", 7, "At 12:30: no.")]
