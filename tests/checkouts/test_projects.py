import json
import time
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from repositories import running
from roost.checkouts import project
from roost.errors import Invalid
from roost.projects import saving
from roost.system.paths import Paths
from support import eventually

FILE = """\ufeff# Ours.\r
check = "true"  # quick\r
\r
[[panes]]\r
name = "server"  # the site\r
command = "echo on $ROOST_PORT; cat"\r
tab = "site"\r
\r
[policy]\r
deny = ["git push *"]\r
"""


def test_save_and_up_bring_back_panes_and_layout(roost, repo):
    def run(*args):
        return roost.json(*args, cwd=repo.folder)

    def tabs():
        return json.dumps(roost.client.layout()["document"]["tabs"], sort_keys=True)

    repo.configure(FILE, trusted=False)
    assert run("up", "--dry-run") == [{"pane": "server", "action": "start", "error": None}]
    assert ("not trusted" in roost.run("up", cwd=repo.folder).stderr, roost.client.panes()) == (True, [])
    run("trust", "--no-sandbox"), run("up")
    roost.shows("server", f"on {roost.client.pane('server')['port']}")
    repo.agent(worktree="topic", team="shop"), roost.new("elsewhere", "shell")
    root = {
        "across": True,
        "share": 0.75,
        "first": 1,
        "second": {"across": False, "share": 0.5, "first": 3, "second": 2},
    }
    roost.client.save_layout({**roost.client.layout(), "document": {"tabs": [{"name": "site", "root": root}]}})
    assert run("save")["panes"] == ["server", "api"]
    written = (repo.folder / ".roost.toml").read_bytes().decode()
    assert all(kept in written for kept in ("# Ours.\r\n", "# quick", "# the site", 'deny = ["git push *"]'))

    roost.run("rm", "server", "api")
    assert [each["action"] for each in run("up")] == ["start", "start"]
    assert '{"name": "site", "root": {"across": true, "first": 4, "second": 5, "share": 0.75}}' in tabs()
    assert [roost.client.pane("api")[key] for key in ("vendor", "branch", "team")] == ["goose", "topic", "shop"]
    roost.client.stop("server")
    before = tabs()
    assert [each["action"] for each in run("up")] == ["resume", "none"]
    assert (len(roost.client.panes()), tabs()) == (3, before)
    run("save")
    assert (repo.folder / ".roost.toml").read_bytes().decode() == written


@given(st.lists(st.recursive(st.none(), lambda node: st.tuples(st.booleans(), node, node), max_leaves=6), max_size=3))
def test_any_layout_survives_saving(shapes):
    panes = {}

    def node(shape):
        if shape:
            return {"across": shape[0], "share": 0.25, "first": node(shape[1]), "second": node(shape[2])}
        panes[number] = project.SavedPane(name=str(number := len(panes) + 1))
        return number

    tabs = [{"name": "tab", "root": node(shape)} for shape in shapes]
    assert saving.placed(None, saving.arranged(tabs, panes), {str(key): key for key in panes}) == tabs


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("chek = 'x'", "Did you mean `check`"),
        ("check = ", "cannot be read"),
        ("copy = '.env'", "must be a list"),
        ("[[panes]]\ncommand = 'x'", "needs a `name`"),
        ("[[panes]]\nname = 'a'\nbeside = 'b'", "comes before it"),
        ("#" * (2 << 20), "at most 1 MiB"),
    ],
    ids=lambda value: value[:20],
)
def test_a_faulty_file_is_named_with_its_fault(tmp_path, text, said):
    (tmp_path / ".git").mkdir(), (tmp_path / ".git/HEAD").touch()
    (tmp_path / ".roost.toml").write_text(text)
    with pytest.raises(Invalid, match=rf"\.roost\.toml.*{said}"):
        project.load(tmp_path, Paths.under(tmp_path))


def test_racers_have_their_models_and_neither_conflict_nor_count_the_wait_for_a_person(roost, repo):
    racers = roost.client.race(["goose:one:8b", "goose"], running("echo $ROOST_PANE > who"), folder=str(repo.folder))
    repo.commit("who", "someone else", at=repo.worktree("outsider"))  # the latest, so it is tried after the racers
    asked = [roost.client.wait(pane["name"], "awaiting_input") for pane in racers]
    roost.shows("race-goose", "one:8b")
    eventually(lambda: all(roost.client.turns(pane["name"]) for pane in racers))
    before, after = (roost.client.compare("race") for _ in range(2))
    assert [each["model"] for each in before] == ["one:8b", None]
    assert [each["seconds"] for each in after] == pytest.approx([each["seconds"] for each in before], abs=1e-4)
    waited = time.time() - asked[0]["since"]
    for pane in racers:
        roost.client.approve(pane["name"])
    eventually(lambda: len(roost.client.pane("outsider")["conflicts"]) == 2)
    roost.client.wait("race-goose", "done"), roost.client.wait("race-goose-2", "done")
    assert [roost.client.pane(pane["name"])["conflicts"] for pane in racers] == [["outsider"]] * 2
    (turn,) = roost.client.turns("race-goose")
    assert roost.client.compare("race")[0]["seconds"] <= max(0, turn["ended_at"] - turn["started_at"] - waited)


def test_a_race_is_compared_and_handled_as_a_team(roost, repo):
    repo.configure("check = 'test $ROOST_PANE = race-goose'")
    assert roost.run("race", "goose,claude", "Hello", cwd=repo.folder).returncode == 2
    assert (repo.traces()["branches"], roost.client.panes()) == (["main"], [])
    task = running("echo $ROOST_PANE > who")
    names = roost.run("race", "goose,goose", task, "--on-ask", "approve", cwd=repo.folder).stdout.split()
    assert [pane["name"] for pane in roost.json("wait", "@race", "--for", "idle")] == names
    eventually(lambda: all(pane["check"] for pane in roost.client.panes()))
    standings = roost.json("compare", "@race")
    assert [(each["changes"]["added"], each["check"]["passed"]) for each in standings] == [(1, True), (1, False)]
    assert all(each["cost"] > 0 and each["seconds"] > 0 for each in standings)
    assert [line.split()[3:6] for line in roost.run("compare", "@race").stdout.splitlines()[1:]] == [
        *(["+1", "−0", "passed"], ["+1", "−0", "failed"])
    ]
    assert "shop race-goose +1 −0 Not yet seen. Check passed." in " ".join(roost.run("ls").stdout.split())
    assert sorted(turn["pane"] for turn in roost.json("turns", "@race")) == names

    roost.client.stop(names[1])
    assert roost.json("wait", "@race", "--any", "--for", "exited")["name"] == names[1]
    assert roost.run("wait", "@race", "--for", "idle").returncode == 1
    assert roost.run("wait", "@race", "--any", "--for", "working", "--timeout", "0.2").returncode == 124
    assert [pane["name"] for pane in roost.json("resume", "@race")] == names[1:]
    assert [pane["state"] for pane in roost.json("stop", "@race")] == ["exited"] * 2
    assert len(roost.json("rm", "@race", "--discard")) == 2
    assert (repo.traces()["branches"], roost.run("stop", "@race").returncode) == (["main"], 2)


def test_a_run_in_a_worktree_leaves_its_work_and_gives_its_check(roost, repo):
    repo.configure("check = 'test -e made'")
    done = roost.json(
        "run", "goose", running("touch made"), "--worktree", "job", "--on-ask", "approve", cwd=repo.folder
    )
    assert (done["branch"], done["check"]["passed"], Path(done["cwd"], "made").exists()) == ("job", True, True)
