"""What a backlog meets in a project that someone also works in."""

import re

from benchmarks.soak.tasks import writing
from repositories import running
from roost.verify.model.script import say
from support import eventually


def test_tasks_keep_to_their_base_and_start_again_once_the_project_is_trusted(roost, shop):
    roost.env["GOOSE_MODE"] = "auto"
    shop.add("one", "touch one", then="land")
    shop.git("switch", "-c", "theirs"), shop.commit("theirs"), shop.git("switch", "main")
    shop.git("remote", "add", "origin", "."), shop.git("update-ref", "refs/remotes/origin/one", "theirs")
    shop.add("two", "echo '#' >> .roost.toml", after=["one"], then="land", sandbox=False)
    shop.start()
    shop.git("switch", "theirs")
    tasks = shop.at_rest()
    assert shop.git("diff", "--name-status", "theirs", "main", "--").split() == ["A", "one", "D", "theirs"]
    assert (tasks["two"]["state"], "changes .roost.toml" in tasks["two"]["why"]) == ("stuck", True)

    shop.commit(".roost.toml", (shop.folder / ".roost.toml").read_text() + "\n")
    added = roost.json("tasks", "add", f"#12 is back {running('touch three')}", "--name", "three", cwd=shop.folder)
    assert (added["title"][:3], "not trusted" in shop.at_rest()["three"]["why"]) == ("#12", True)
    roost.client.trust(str(shop.folder)), shop.start()
    assert shop.at_rest()["three"]["state"] == "ready"
    roost.json("rm", "three", "--discard")
    assert shop.at_rest()["three"]["state"] == "dropped"


def test_a_cli_that_is_not_installed_is_named_as_a_task_is_added(roost, shop):
    def absent(*command):
        return re.findall(r"not on PATH: (.*?)\.", roost.run("tasks", *command, cwd=shop.folder).stderr)

    assert absent("add", "One", "--vendor", "pi") == ["pi"]
    assert absent("add", "Two", "--vendor", "aider", "--review", "kimi") == ["aider, kimi"]
    assert absent("add", "Three", "--after", "one") == []
    assert absent("start") == ["aider, kimi, pi"]
    assert "pi-coding-agent. `roost tasks retry" in shop.at_rest()["one"]["why"]


def test_a_spent_budget_starts_no_more_tasks_until_there_is_another(roost, shop):
    shop.add("one", "touch one", then="land"), shop.add("two", "touch two", then="land")
    shop.start(jobs=1, budget={"tokens": 1})
    tasks = shop.at_rest()
    assert [(task["state"], task["pane"]) for task in tasks.values()] == [("stuck", "one"), ("waiting", None)]
    assert all("tasks start --budget" in task["why"] for task in tasks.values())
    assert all(task["why"].startswith("The backlog has used") for task in tasks.values())
    shop.start(budget={"tokens": 10**9})
    assert [task["state"] for task in shop.at_rest().values()] == ["done", "done"]


def test_a_task_goes_on_after_a_prompt_that_waited_for_the_budget(roost, shop):
    shop.add("one", "test ! -e more || touch one")
    shop.start(budget={"tokens": 1})
    assert shop.at_rest()["one"]["state"] == "stuck"
    roost.client.send("one", running("touch more"))
    shop.start(budget={"tokens": 10**9})
    assert shop.at_rest()["one"]["state"] == "ready"
    assert [file["path"] for file in roost.client.diff("one")["files"]] == ["more", "one"]
    assert len(roost.client.turns("one")) == 3


def test_a_review_that_a_reboot_cuts_off_is_asked_for_again(roost, shop):
    slow = running("test $LC_NAME = C || { touch begun; sleep 600; }")
    shop.add("doc", writing("doc", f"{slow} {say('VERDICT: approve')}\n"), review="goose", then="land")
    shop.start()
    eventually(lambda: list(roost.paths.state.glob("worktrees/shop/review-*/begun")))
    roost.run("tasks", "start", cwd=shop.folder, env={"LC_NAME": "C"})
    shop.reboot()
    task = shop.at_rest()["doc"]
    assert (task["state"], task["why"], shop.traces()["branches"]) == ("done", None, ["main"])
