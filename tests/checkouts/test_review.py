from roost.terminal.rows import to_text
from roost.ui.diff_lines import lines_of
from roost.ui.review_rows import drawn, file_row
from roost.ui.theme import Theme
from support import eventually
from ui.outer import Outer


def test_a_review_from_comments_to_landing(roost, repo):
    repo.configure("check = 'test -e tested || { echo not tested; exit 1; }'")
    folder = repo.agent(worktree="topic")
    repo.turn("sed -i.bak 's/line 7$/return 7/' app.py; rm app.py.bak")
    with Outer(roost, size=(80, 24)) as outer:
        outer.shows("+1 −1"), outer.shows("check failed")
        outer.press("C-b", "F")
        eventually(lambda: "> not tested" in roost.client.turns("api")[-1]["prompt"])
        repo.turn("echo ok > tested")
        outer.shows("check passed")

        outer.press("C-b", "R", "n", *"jjjjj", "c", "Keep it?", "Enter", "j", "c", "Why seven?", "Enter", "q")
        outer.press("C-b", "R")  # closing the view has lost neither
        outer.shows("s send 2")
        outer.press("s")
        outer.shows("Sent 2 comments")
        told = eventually(lambda: [turn["prompt"] for turn in roost.client.turns("api")[3:] if turn["changes"]])
        assert told[0].endswith(
            "app.py:7 (a line that you removed)\n> line 7\nKeep it?\n\napp.py:7\n> return 7\nWhy seven?"
        )
        roost.wait("api", "idle")

        outer.resize(200, 50)
        outer.press("C-b", "R", "Left")
        outer.shows("(2 of 2)")
        assert "return 7" not in outer.text
        outer.press("u")
        outer.shows("It changes tested.")
        outer.press("y")
        outer.shows("Undone")
        assert not (folder / "tested").exists()
        outer.press("L", "y")
        outer.shows("The check failed. Nothing was changed.")
        outer.press("r")
        outer.shows("It is back")
        (folder / "unseen").touch()
        outer.press("L")
        outer.shows("these have changed: unseen")
        outer.shows("A unseen")
        (folder / "unseen").unlink()
        outer.press("L")
        outer.hides("A unseen")
        outer.press("L", "e", "C-u", "Return seven", "Enter")
        outer.shows("Landed on main")
        assert ((repo.folder / "tested").exists(), repo.git("log", "-1", "--format=%s")) == (True, "Return seven")
        outer.press("D", "y")
        outer.shows("To get its work back: git -C")
    assert repo.traces()["branches"] == ["main"]


def test_a_landing_under_way_is_found_and_cancelled_and_a_question_is_whole(roost, repo):
    repo.configure("check = 'sleep 600'")
    (repo.worktree() / "a-name-that-is-long-enough-to-pass-the-edge.txt").touch()
    roost.client.land("one", wait=False)
    with Outer(roost, size=(80, 24)) as outer:
        outer.shows("Landing: checking…")
        outer.press("C-b", "R")
        outer.shows("Landing on main: checking… x cancels it")
        outer.press("?")
        outer.shows("Keys of the review")
        outer.press("Escape")
        outer.hides("Keys of the review")
        outer.press("x")
        outer.shows("It was cancelled.")
        outer.press("L")
        outer.shows("y/n")
        assert outer.text.count("a-name-that-is-long-enough-to-pass-the-edge.txt") == 2


def test_the_review_follows_comments_turns_and_a_rename_that_come_from_elsewhere(roost, repo):
    client = roost.client
    repo.agent(worktree="topic")
    repo.turn("seq 3 > n")
    with Outer(roost, size=(80, 24)) as outer:
        outer.shows("+3 −0")
        outer.press("C-b", "R", "j", "j", "c", "Two?", "Enter")
        outer.shows("┃ Two?")
        client.draft_comments("api", [{"path": "n", "line": 3, "code": "3", "text": "From the phone"}])
        outer.shows("┃ From the phone")
        client.rename("api", "renamed")
        repo.turn("printf '0\\n1\\n2\\n' > ~/n; mv ~/n n", "renamed")
        client.wait("renamed", "done")
        outer.hides("From the phone")
        assert outer.shows("┃ Two?")[1] == outer.shows("▌    3 + 2")[1] + 1
        outer.press("C", "j")
        outer.shows("its line has changed")
        outer.press("d")
        outer.shows("deleted")
        assert [each["text"] for each in client.diff("renamed")["comments"]] == ["Two?"]
        outer.press("d")
        outer.hides("deleted")
        outer.press("Escape", "L")
        outer.shows("these have changed: n.")
        outer.press("L", "y")
        outer.shows("Landed on main")
        repo.turn("touch more", "renamed")
        outer.shows("an earlier revision went onto main")
        assert "Landed on main" not in outer.text


def test_the_form_starts_an_agent_apart_from_the_focused_ones_worktree(roost, repo):
    shared = repo.new("topic")["cwd"]
    with Outer(roost, size=(80, 24)) as outer:
        outer.shows("topic")
        outer.press("C-b", "N", "she", "Tab", "one", "Enter")
        outer.shows("already named one")
        outer.press("C-u", "apart", "Enter")
        outer.shows("› apart")
        assert roost.client.pane("apart")["cwd"] == str(repo.folder)

        outer.press("C-b", "1", "C-b", "N", "Tab", "sharing", "Tab", "Tab", "Tab", "Right", "Enter")
        outer.shows("› sharing")
        assert [roost.client.pane("sharing")[key] for key in ("vendor", "cwd")] == ["shell", shared]

        repo.commit("docs/index")
        outer.press("C-b", "N", "oos", "Tab", "Tab", "own", "Tab", "[[run:touch made]]", "Tab", "docs")
        outer.press("Tab", "chosen-model", "Tab", "Left", "Enter")
        outer.until(
            lambda: len(roost.client.panes()) == 4 and roost.client.pane("goose")["changes"] and roost.client.audit()
        )
        pane = roost.client.pane("goose")
        assert (pane["branch"], pane["cwd"].endswith("/docs")) == ("own", True)
        assert [(each["decision"], each["by"]) for each in roost.client.audit()] == [("allow", "on-ask")]
        assert "chosen-model" in roost.client.screen("goose", history=100)["text"]


def test_a_line_is_coloured_folded_and_inert():
    code = 'if x: print("\x1b[2J' + "界" * 20 + '")'
    file = {"path": "a.py", "status": "added", "added": 1, "removed": 0, "binary": False, "was": None}
    hunk = {"old": 0, "new": 1, "heading": "", "lines": [{"kind": "added", "number": 1, "text": code}]}
    *_, added = lines_of({"files": [{**file, "hunks": [hunk]}]})
    rows = drawn(added, [file], 40, False, Theme(accent=";34"))
    assert ("\x1b[0;34mif" in rows[0], r"\x1b[2J" in rows[0], "\x1b[2J" in rows[0]) == (True, True, False)
    assert (len(rows), "".join(rows).count("界")) == (3, 20)


def test_diff_on_a_terminal_uses_gits_pager_and_colours(roost, repo):
    repo.git("config", "--global", "core.pager", "sed s/^/paged:/")
    repo.git("config", "--global", "color.diff.new", "magenta")
    repo.new(None)
    (repo.folder / "new").write_bytes(b"\x1b]0;title\x07 caf\xe9\n")
    with Outer(roost, "diff", "one") as outer:
        outer.shows(r"paged:+\x1b]0;title\x07 caf")
        assert b"\x1b[35m+" in outer.received
    assert roost.run("diff", "one", text=False, input=b"").stdout.endswith(b"+\x1b]0;title\x07 caf\xe9\n")


def test_a_files_name_is_cut_only_when_it_does_not_fit():
    file = {"path": "tests/test_codes.py", "was": None, "status": "added", "binary": False, "added": 8, "removed": 0}
    shown = [to_text(file_row(file, cols, (" ", ""), Theme())).strip() for cols in (30, 29)]
    assert shown == ["A tests/test_codes.py +8 −0", "A …sts/test_codes.py +8 −0"]


def test_a_discard_does_not_reach_a_later_pane_of_that_name(roost, repo):
    (repo.worktree() / "first.txt").touch()
    with Outer(roost, size=(120, 24)) as outer:
        outer.shows("one")
        outer.press("C-b", "R")
        outer.shows("first.txt")
        outer.press("D")
        outer.shows("Remove one, its worktree")
        roost.client.rename("one", "earlier")
        later = roost.new("one", "shell", cwd=str(repo.folder), worktree="later")
        outer.press("y")
        outer.shows("another has its name")
    assert roost.client.pane("one")["id"] == later["id"]
