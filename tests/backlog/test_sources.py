import sqlite3
from contextlib import closing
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


def test_items_with_the_same_first_line_are_each_a_task_and_stay_known_once_ticked(tmp_path):
    (file := tmp_path / "TODO.md").write_text("- [ ] Add tests\n  for cart\n- [ ] Add tests\n  for tax\n")
    cart, tax = sources.read(file)
    file.write_text(file.read_text().replace("[ ]", "[x]", 1))
    assert (cart["source"] != tax["source"], sources.read(file)) == (True, [tax])
    file.write_text("- Add tests\n")
    with pytest.raises(Invalid, match="no checklist"):
        sources.read(file)


def test_importing_again_makes_no_tasks_of_a_ticked_items_detail_and_mends_the_options(bare):
    shop = Shop(bare, "goose")
    (file := shop.folder / "TODO.md").write_text(CHECKLIST)
    assert len(bare.json("tasks", "import", file, cwd=shop.folder)) == 3
    file.write_text(CHECKLIST.replace("[ ] Add", "[x] Add") + "- [ ] Close\n")
    assert [task["title"] for task in bare.json("tasks", "import", file, cwd=shop.folder)] == ["Close"]

    bare.client.drop_task("close")
    again = ("tasks", "import", file, "--then", "land")
    assert "Gave these options to 2 tasks that had not begun." in bare.run(*again, cwd=shop.folder).stderr
    assert "Gave" not in bare.run(*again, cwd=shop.folder).stderr + bare.run(*again[:3], cwd=shop.folder).stderr
    with closing(sqlite3.connect(bare.paths.database)) as db:
        assert [ending for (ending,) in db.execute("SELECT ending FROM tasks ORDER BY id")] == [
            *("land", "wait", "land", "wait")
        ]


def test_a_folders_own_last_column_is_done_and_an_unknown_dependency_is_refused(tmp_path):
    def write(place, number, facts):
        (tmp_path / place).mkdir(exist_ok=True)
        (tmp_path / place / f"task-{number} - A.md").write_text(f"---\nid: TASK-{number}\n{facts}\n---\n")

    (tmp_path / "config.yml").write_text('statuses: ["Offen", "Fertig"]')
    write("tasks", 1, "title: A\nstatus: Fertig"), write("completed", 2, "title: B")
    write("tasks", 3, "title: Thank @ann\nassignee: [@ann]")
    write("tasks", 4, "title: D\ndependencies: [task-1, task-2, 3]")
    assert [(task["title"], task["after"]) for task in sources.read(tmp_path)] == [
        ("Thank @ann", []),
        ("D", ["backlog.md:task-3"]),
    ]
    write("tasks", 5, "title: E\ndependencies: [task-9]")
    with pytest.raises(Invalid, match="TASK-5 depends on task-9"):
        sources.read(tmp_path)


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
