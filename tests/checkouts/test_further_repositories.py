"""Work that spans repositories: the shop, and a library that its check reads at `../library`."""

import shutil
import subprocess
from pathlib import Path

import pytest

from repositories import Repository
from roost.errors import Conflict, Invalid, RoostError, Taken
from roost.prompts import with_notes
from support import eventually


@pytest.fixture
def library(roost, repo):
    made = Repository(roost, roost.folder / "elsewhere/library")
    made.commit("price", "3\n"), made.commit(".gitignore", ".env\n")
    return made


def both(repo, library, name="one", **options):
    """The two worktrees of a pane that does nothing."""
    own = Path(repo.new(True, name, also=[str(library.folder)], **options)["cwd"])
    return own, own.parent / library.folder.name


def paths(told):
    return [file["path"] for file in told["files"]]


def tips(*repositories):
    return [each.git("rev-parse", "main") for each in repositories]


def test_an_agents_turns_in_both_are_shown_checked_undone_and_landed_as_one(roost, repo, library):
    client = roost.client
    repo.configure("check = 'grep -qx 4 ../library/price'"), library.configure("check = '! grep TODO price'")
    roost.env["GOOSE_MODE"] = "auto"
    started = roost.json(
        "new", "goose", "--name", "api", "--worktree", "topic", "--also", "../../elsewhere/library", cwd=repo.folder
    )
    own, other = Path(started["cwd"]), Path(started["cwd"]).parent / "library"
    assert library.git("branch", "--show-current", at=other) == "topic"

    first = repo.turn("echo new > new; cd ../library; echo TODO >> price; git mv .gitignore ignored")
    assert str(other).encode() in roost.model.bodies[-1] and "repositories" not in first["prompt"]
    assert first["changes"]["files"] == 3
    second = repo.turn("echo 4 >> ../library/price")
    assert client.check("topic")["output"] == "TODO\nroost: this check ran in ../library."
    shown = client.diff("topic")
    assert paths(shown) == ["new", "../library/ignored", "../library/price"]
    assert "rename from ../library/.gitignore\n" in shown["patch"] and "+++ b/../library/price\n" in shown["patch"]
    assert [(each["path"], each["worktree"], paths(each)) for each in shown["repositories"]] == [
        (str(repo.folder), str(own), ["new"]),
        (str(library.folder), str(other), ["ignored", "price"]),
    ]
    assert paths(client.diff("api", second["id"])) == ["../library/price"]

    place = {"path": "../library/price", "line": 2, "code": "TODO", "text": "Do it."}
    client.draft_comments("api", [place], turn=first["id"])
    parsed = client.diff("api", hunks=True)
    assert [line["text"] for line in parsed["files"][2]["hunks"][0]["lines"]] == ["3", "TODO", "4"]
    assert [(each["path"], each["line"], each["outdated"]) for each in parsed["comments"]] == [
        (place["path"], 2, False)
    ]

    before = tips(repo, library)
    assert (client.land("api")["why"], tips(repo, library)) == ("The check failed.", before)
    assert client.undo("api")["turns"] == [second["id"]]
    assert paths(client.undo("api")) == ["new", "../library/.gitignore", "../library/price"]
    assert client.diff("api")["files"] == []
    assert ([each["outdated"] for each in client.diff("api")["comments"]], client.pane("api")["landing"]) == (
        [True],
        None,
    )
    assert client.redo("api")["turns"] == [first["id"]]
    assert ((own / "new").exists(), (other / "price").read_text()) == (True, "3\nTODO\n")
    (other / "price").write_text("4\n")
    with pytest.raises(Conflict, match=r"In \.\./library: Cannot undo, as a later edit overlaps in: price"):
        client.undo("api")
    assert (own / "new").exists()

    with pytest.raises(Conflict, match=r"these have changed: \.\./library/price\."):
        client.land("api", revision=shown["revision"])
    library.commit("price", "5\n")
    before = tips(repo, library)
    assert (
        "conflicts with the branch main in: ../library/price."
        in roost.turn_of(client.fix("api", "conflicts"))["prompt"]
    )
    assert "<<<<<<<" in (other / "price").read_text()
    repo.turn("echo 4 > ../library/price")
    said = roost.run("land", "api", "--revision", "latest", "--rm")
    assert f"on main in {library.folder}: git reset --keep {before[1][:10]}" in said.stderr, said.stderr
    assert ((repo.folder / "new").exists(), (library.folder / "price").read_text()) == (True, "4\n")
    assert library.git("log", "-1", "--format=%s") == "topic: change ignored, price"
    assert (client.worktrees(), own.parent.exists(), library.traces()["branches"]) == ([], False, ["main"])
    assert [len(each["landings"]) for each in client.report()] == [2]


def test_all_the_worktrees_are_made_or_none(roost, repo, library):
    untouched = [each.traces() for each in (repo, library)]
    for also, words in ((roost.home, "not in a git repository"), (repo.folder, "the same repository"), ("", "not in")):
        with pytest.raises(Invalid, match=words):
            repo.new("topic", also=[str(also)])
    with pytest.raises(Invalid, match="go with a worktree"):
        repo.new(None, also=[str(library.folder)])
    library.git("switch", "-qc", "one")
    with pytest.raises(Taken, match=f"checked out at {library.folder}"):
        both(repo, library)
    library.git("switch", "-q", "main"), library.git("branch", "-d", "one")
    repo.configure("setup = 'cat ../library/price; false'")
    with pytest.raises(RoostError, match=r"failed with status 1\.\n  3"):
        both(repo, library)
    assert [each.traces() for each in (repo, library)] == untouched

    library.hook(f"kill -9 {roost.client.daemon()['pid']}")
    with pytest.raises(RoostError):
        both(repo, library)
    eventually(lambda: [each.traces() for each in (repo, library)] == untouched)


def test_the_work_outlives_its_pane_is_saved_and_is_kept_or_discarded_as_a_whole(roost, repo, library):
    client = roost.client
    library.git("branch", "release"), repo.git("branch", "release")
    own, other = both(repo, library, base="release")
    client.save(str(repo.folder))
    assert 'also = ["../../elsewhere/library"]' in (repo.folder / ".roost.toml").read_text()
    assert [tree["panes"] for tree in client.worktrees()] == [["one"], ["one"]]
    client.remove("one"), shutil.rmtree(other)
    assert repo.new("one")["cwd"] == str(own) and (other / "price").exists()
    client.remove("one")

    (other / "price").write_text("5\n"), (other / ".env").touch(), (own / ".env").touch()
    assert roost.run("exec", "one", "--", "cat", "../library/price").stdout == "5\n"
    assert [tree["kept"].endswith("untracked files.") for tree in client.prune_worktrees("one")] == [True, True]
    assert [each["base"] for each in client.land("one", dry_run=True)["repositories"]] == ["release"] * 2
    gone = client.discard("one")
    assert gone["trashed"] == ["library/.env", "shop/.env"] and Path(gone["trash"], "library/.env").exists()
    assert (client.worktrees(), own.parent.exists()) == ([], False)
    subprocess.run(gone["restore"], shell=True, check=True, env=roost.env)
    assert library.git("show", "one-restored:price") == "5"

    repo.git("branch", "-D", "one"), library.git("branch", "-D", "one")
    client.up(str(repo.folder))
    assert [tree["repository"] for tree in client.worktrees()] == [str(repo.folder), str(library.folder)]


def test_what_would_stop_the_second_repository_stops_the_first(roost, repo, library):
    own, other = both(repo, library)
    (own / "new").touch(), (other / "price").write_text("4\n")
    before = tips(repo, library)
    for obstacle, words in (("price", "overwrite uncommitted work"), (".git/index.lock", "left a lock")):
        (library.folder / obstacle).write_text("the user's")
        with pytest.raises(Conflict, match=rf"In \.\./library: .*{words}"):
            roost.client.land("one")
        (library.folder / obstacle).unlink(), library.git("checkout", "price")
        assert tips(repo, library) == before
    library.commit("price", "5\n")
    assert (roost.client.land("one")["conflicts"], tips(repo)) == (["../library/price"], before[:1])

    (other / "price").write_text("3\n")
    landed = roost.client.land("one")
    assert [each["before"] == each["commit"] for each in landed["repositories"]] == [False, True]
    assert ((other / "price").read_text(), roost.client.diff("one")["files"]) == ("5\n", [])


@pytest.mark.parametrize("meanwhile", [None, "other", "price"])
def test_a_landing_that_is_cut_off_between_two_repositories_is_finished(roost, repo, library, meanwhile):
    began = roost.folder / "began"
    own, other = both(repo, library)
    (own / "new").touch(), (other / "price").write_text("4\n")
    repo.unconfine(), repo.hook(f"touch {began}; sleep 600", "post-merge")
    before, queued = tips(repo, library), roost.client.land("one", wait=False)
    eventually(began.exists)
    with roost.stopped_daemon():
        moved = tips(repo, library)
        assert (moved[0] != before[0], moved[1]) == (True, before[1])
        if meanwhile:
            library.commit(meanwhile)
    done = roost.client.landing(queued["id"])
    assert tips(repo) == moved[:1]
    if meanwhile == "price":
        assert done["why"].startswith(f"It has landed in {repo.folder}, and the next landing takes the rest.")
        library.git("reset", "--hard", before[1])
        done = roost.client.land("one")
    assert (done["landed"], (library.folder / "price").read_text()) == (True, "4\n")
    assert [each["commit"] for each in done["repositories"]] == tips(repo, library)
    assert roost.client.diff("one")["files"] == []


def test_two_landings_that_name_the_repositories_in_opposite_orders_both_land(roost, repo, library):
    go = roost.folder / "go"
    for each in (repo, library):
        each.configure(f"check = 'until test -e {go}; do sleep 0.1; done'"), each.unconfine()
    folders = [repo.worktree("a"), library.worktree("b"), *both(repo, library, "c"), *both(library, repo, "d")]
    for number, folder in enumerate(folders):
        (folder / f"new-{number}").touch()
    # While a and b are at the front of the two queues, c and d each come second in that of their own repository.
    queued = [roost.client.land(name, wait=False) for name in "abcd"]
    go.touch()
    assert [roost.client.landing(each["id"], timeout=120)["landed"] for each in queued] == [True] * 4
    assert [each.git("ls-files", "new-*").split() for each in (repo, library)] == [
        ["new-0", "new-2", "new-5"],
        ["new-1", "new-3", "new-4"],
    ]


def test_a_note_leaves_a_prompts_attachments_last():
    assert with_notes("See\n/a.png\nand\n/b.png", ["Note"]) == "See\n/a.png\nand\n\nNote\n/b.png"
    assert (with_notes("See", ["One", "Two"]), with_notes("See\n/a.png", [])) == ("See\n\nOne\n\nTwo", "See\n/a.png")
