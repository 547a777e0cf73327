import json

import pytest

from backlog.shop import Shop, replying
from benchmarks.soak.tasks import SELF_RESOLVING, breaking, printing, writing
from repositories import running
from roost.errors import Invalid, Taken, TooLarge
from roost.verify.model.script import say
from support import eventually
from ui.outer import Outer


def states(tasks):
    return {name: (task["state"], task["attempts"]) for name, task in tasks.items()}


def test_a_backlog_lands_itself_through_a_failed_check_and_a_crash(roost, shop):
    shop.add("first", breaking("first", "touch first"), then="land")
    shop.add("second", "test -e first && echo $LC_NAME > second", after=["first"], then="land")
    shop.add("read", "touch read")
    assert roost.run("tasks", "start", "--jobs", "2", cwd=shop.folder, env={"LC_NAME": "C"}).returncode == 0
    eventually(lambda: roost.client.task("first")["attempts"] == 2)
    roost.kill_daemon()
    assert states(tasks := shop.at_rest()) == {"first": ("done", 2), "second": ("done", 1), "read": ("ready", 1)}
    assert (shop.subjects(), (shop.folder / "second").read_text()) == (["Do first", "Do second"], "C\n")
    assert ([pane["name"] for pane in roost.client.panes()], shop.traces()["branches"]) == (["read"], ["main", "read"])
    assert (roost.client.pane("read")["sandbox"], roost.client.pane("read")["unseen"]) == (True, None)

    first = roost.json("tasks", "show", "first")
    assert [turn["check"]["passed"] for turn in first["turns"]] == [False, True]
    assert (first["commit"], first["cost"] > tasks["read"]["cost"] > 0) == (shop.git("rev-parse", "main~"), True)
    assert "b/first" in roost.run("diff", "first").stdout
    report = roost.run("report").stdout
    assert (report.split()[:2], report.splitlines()[-1]) == (["TASK", "STATE"], "Tasks that need you: 1.")

    roost.json("land", "read")
    assert (roost.run("tasks", "wait").returncode, shop.subjects()[-1], roost.client.panes()) == (0, "Do read", [])


def test_what_roost_cannot_move_is_stuck_and_the_others_go_on(roost, shop):
    roost.paths.config.write_text(
        f"[notify]\ncommand = 'echo $ROOST_NOTIFY_KIND $ROOST_NOTIFY_PANE >> {roost.home}/told'"
    )
    shop.add("cheat", "echo 4 > price; echo true > tests/price.sh", then="land")
    shop.add("tests", "echo true > tests/new.sh; echo true >> tests/price.sh", then="land")
    shop.add("idle", "true", then="land")
    shop.add("hopeless", breaking("one", breaking("two", "touch never")), then="land", attempts=2)
    shop.add("later", "touch later", after=["idle"], then="land")
    shop.start()
    tasks = shop.at_rest()
    assert [task["state"] for task in tasks.values()] == ["stuck", "done", "stuck", "stuck", "waiting"]
    for name, words in {
        "cheat": "changes to tests/price.sh",
        "idle": "nothing",
        "hopeless": "spent",
        "later": "idle",
    }.items():
        assert words in tasks[name]["why"]
    eventually(
        lambda: (
            sorted((roost.home / "told").read_text().splitlines())
            == [f"stuck {n}" for n in ("cheat", "hopeless", "idle")]
        )
    )
    assert roost.run("tasks", "wait", cwd=shop.folder).returncode == 1

    roost.json("tasks", "retry", "idle", "--note", running("touch noted"))
    roost.json("tasks", "drop", "cheat")
    roost.client.send("hopeless", running("rm broken-two; touch steered"))
    eventually(lambda: roost.client.task("hopeless")["state"] != "stuck")
    tasks = shop.at_rest()
    assert [task["state"] for task in tasks.values()] == ["dropped", "done", "done", "done", "done"]
    assert (shop.git("show", f"{tasks['cheat']['why'].split()[-1]}:price"), roost.client.panes()) == ("4", [])


def test_a_conflict_and_a_reviewers_comments_go_back_to_the_agent(roost, shop):
    mending = running(writing("doc", f"better {say('VERDICT: approve')}\n"))
    comments = replying(f"doc:1: Too short. {mending}\nVERDICT: changes")
    shop.add("doc", writing("doc", comments + "\n"), review="goose", then="land")
    shop.start()
    assert states(shop.at_rest()) == {"doc": ("done", 2)}
    reviews = roost.client.task("doc")["reviews"]
    assert [(each["verdict"], len(each["comments"])) for each in reviews] == [("changes", 1), ("approve", 0)]
    assert (shop.traces()["branches"], roost.client.panes(), reviews[0]["revision"] != reviews[1]["revision"]) == (
        ["main"],
        [],
        True,
    )

    name = SELF_RESOLVING
    shop.add("clash", f'echo mine > "$({printing(name)})"')
    assert states(shop.at_rest())["clash"] == ("ready", 1)
    (shop.folder / name).write_text("theirs\n"), shop.git("add", "-A"), shop.git("commit", "-m", "Theirs")
    assert roost.client.land("clash")["conflicts"] == [name]
    assert states(shop.at_rest())["clash"] == ("ready", 2)
    assert roost.client.land("clash")["landed"] and (shop.folder / name).read_text() == "both\n"


def test_a_review_of_any_pane_changes_nothing_and_leaves_its_comments(roost, shop):
    script = f"{running('echo spoilt > price')} {say('- `price:1`: Why 4?')}\n"
    (shop.folder / "price").write_text("3\n"), shop.new(None)
    (shop.folder / "price").write_text(f"4\n{script}")
    done = roost.run("review", "one", "--by", "goose", "--json")
    review, shown = json.loads(done.stdout), roost.client.diff("one")
    assert (done.returncode, review["verdict"], review["revision"]) == (1, None, shown["revision"])
    assert [(each["code"], each["text"]) for each in shown["comments"]] == [("4", "goose: Why 4?")]
    assert ((shop.folder / "price").read_text()[0], shop.traces()["branches"], roost.client.worktrees()) == (
        "4",
        ["main"],
        [],
    )


def test_a_base_that_fails_its_check_starts_no_agent_and_no_check_lands_nothing(roost, shop):
    shop.commit("price", "5\n")
    shop.add("one", "touch one", then="land"), shop.start()
    assert ("already fails on the base" in shop.at_rest()["one"]["why"], roost.model.calls) == (True, [])
    shop.configure("[tasks]\nvendor = ['goose']")
    assert "no check" in roost.run("tasks", "start", cwd=shop.folder).stderr
    assert states(shop.at_rest()) == {"one": ("ready", 1)}


def test_a_spent_budget_silence_and_a_killed_agent(roost):
    shop = Shop(roost, "goose", settings="patience = 6")
    shop.add("dear", "touch dear", budget={"tokens": 1}, then="land")
    shop.add("silent", "sleep 600", then="land")
    shop.start()
    tasks = shop.at_rest()
    assert ("budget" in tasks["dear"]["why"], "no sign of life" in tasks["silent"]["why"]) == (True, True)
    assert [tasks[name]["actions"] for name in ("dear", "silent")] == [
        ["budget", "land", "drop"],
        ["retry", "land", "drop"],
    ]
    shop.settle(["goose"])
    shop.add("killed", "test -e begun && exit; touch begun; sleep 600", then="land")
    eventually(lambda: list(roost.paths.state.glob("worktrees/shop/killed/begun")))
    pane = roost.client.pane("killed")
    shop.reboot()
    assert states(shop.at_rest())["killed"] == ("done", 1)
    assert {turn["session"] for turn in roost.client.task("killed")["turns"]} == {pane["session"]}


def test_bad_tasks_are_refused_whole(roost, shop):
    def add(*tasks, **options):
        return roost.client.add_tasks(tasks, str(shop.folder), **options)

    with pytest.raises(Invalid, match="would wait for each other"):
        add({"text": "a", "name": "a", "after": ["b"]}, {"text": "b", "name": "b", "after": ["a"]})
    with pytest.raises(Invalid, match="No task is named 'nope'"):
        add({"text": "fine"}, {"text": "a", "after": ["nope"]})
    with pytest.raises(Taken):
        add({"text": "a", "name": "main"})
    with pytest.raises(TooLarge):
        add({"text": "x" * 70_000})
    with pytest.raises(TooLarge):
        add(*[{"text": "a"}] * 5001)
    for options in ({"attempts": 0}, {"vendor": ["shell"]}, {"review": "nobody"}):
        assert (
            roost.run(
                "tasks",
                "add",
                "a",
                *(f"--{k}={v[0] if k == 'vendor' else v}" for k, v in options.items()),
                cwd=shop.folder,
            ).returncode
            == 2
        )
    assert roost.client.tasks() == []


def test_the_board_and_an_agents_proposal(roost, shop):
    roost.env["GOOSE_MODE"] = "auto"
    roost.new(cwd=str(shop.folder), mcp=True)
    roost.ask("api", '[[tool:roost__propose_task {"text": "Tidy the prices"}]]')
    assert "Only the user" in roost.ask("api", running("roost tasks retry tidy-the-prices 2>&1") + "[[echo:]]")["reply"]
    with Outer(roost, size=(80, 24)) as outer:
        outer.shows("api")
        outer.press("C-b", "t")
        outer.shows("api proposed it")
        outer.press("D", "y")
        outer.shows("dropped")
        outer.press("a", "Add pie " + running("touch pie"), "Enter", "gooose", "Enter")
        outer.shows("No vendor is named")
        outer.press("C-u", "Enter")
        outer.shows("add-pie")
        outer.press("s", "j")
        outer.shows("L read and land")
        outer.press("q", "C-b", "i")
        outer.shows("Its task is ready.")
        assert "`roost" not in outer.text
        outer.press("Enter", "C-b", "r")
        outer.shows("L read and land")
        outer.press("L")
        outer.shows("Review add-pie")
        outer.shows("+0 −0")
        outer.press("L")
        outer.shows("Land 1 file on main?")
        outer.press("y")
        eventually(lambda: roost.client.task("add-pie")["state"] == "done" and len(roost.client.panes()) == 1)
        outer.shows("Landed on main")
