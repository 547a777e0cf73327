"""A patch is read in one place, and a line is followed through it."""

import difflib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from roost.checkouts import hunks
from roost.checkouts.line_tracking import moved


def changes(old, new):
    patch = ["diff --git a/f b/f", *difflib.unified_diff(old, new, n=1, lineterm="")]
    return hunks.parse(patch)[0].hunks


def test_each_file_of_a_diff_has_its_own_hunks_and_notes(roost, repo):
    for name in ("link", "old name", "script", "sql"):
        repo.commit(name, "-- a/b\n\n@@ -1 +1 @@\nend" if name == "sql" else f"{name}\n")
    repo.git("config", "diff.suppressBlankEmpty", "true")
    folder = repo.worktree()
    (folder / "binary").write_bytes(b"\0")
    (folder / "link").unlink(), (folder / "link").symlink_to("sql")
    (folder / "old name").rename(folder / "new näme")
    (folder / "script").chmod(0o755)
    (folder / "sql").write_bytes(b"diff --git a/x b/x\r\n\n@@ -1 +1 @@\ncaf\xe9\n")
    diff = roost.client.diff("one", hunks=True)
    read = {
        file["path"]: (file["notes"], [tuple(line.values()) for hunk in file["hunks"] for line in hunk["lines"]])
        for file in diff["files"]
    }
    unended = ("note", None, "No newline at the end.")
    assert (diff["patch"], diff["whole"]) == ("", True)
    assert read == {
        "binary": (["It is binary."], []),
        "link": (["It is a link."], [("removed", 1, "link"), ("added", 1, "sql"), unended]),
        "new näme": ([], []),
        "script": (["It is executable."], []),
        "sql": (
            [],
            [
                *(("removed", 1, "-- a/b"), ("added", 1, "diff --git a/x b/x"), ("same", 2, "")),
                *(("same", 3, "@@ -1 +1 @@"), ("removed", 4, "end"), unended, ("added", 4, "caf\udce9")),
            ],
        ),
    }
    comment = {"path": "sql", "line": 4, "code": "caf\udce9", "text": "Why?"}
    assert [each["code"] for each in roost.client.draft_comments("one", [comment])] == ["caf\udce9"]


def test_a_diff_of_too_many_lines_says_which_files_are_cut(monkeypatch):
    monkeypatch.setattr(hunks, "MOST_LINES", 3)
    patch = "".join(f"diff --git a/{name} b/{name}\n@@ -0,0 +1,2 @@\n+1\n+2\n" for name in "ab")
    files, whole = hunks.of_files([{"path": "a"}, {"path": "b"}], patch, whole=True)
    assert (whole, [len(file["hunks"]) for file in files]) == (False, [1, 0])
    assert ["cut short" in files[0]["notes"][0], "not shown" in files[1]["notes"][0]] == [True, True]


@pytest.mark.parametrize(
    ("new", "found"),
    [
        ("x y a b c d e f g", (6, False)),
        ("c d e f g", (2, False)),
        ("a b c d e f", (4, False)),
        ("x a b c D e f g", (5, True)),
        ("a b c e f g d", (7, False)),
        ("a b c \td e f g", (4, False)),
        ("a b c e f g \td \td", (4, True)),
        ("", (1, True)),
    ],
)
def test_the_fourth_line_is_followed(new, found):
    assert moved(4, changes(list("abcdefg"), new.split(" ") if new else [])) == found


@given(*[st.lists(st.integers(0, 30).map(str), unique=True, min_size=1)] * 2)
def test_a_line_is_found_where_it_is_or_said_to_be_gone(old, new):
    for number, text in enumerate(old, 1):
        line, gone = moved(number, changes(old, new))
        assert (text not in new) if gone else (new[line - 1] == text)
