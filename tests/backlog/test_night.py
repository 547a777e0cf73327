"""A backlog on the real claude, codex and goose. `make night` runs it with 40 tasks."""

import os
import subprocess

import pytest

from backlog.shop import SELF_RESOLVING, Shop, breaking, printing, writing
from repositories import running
from roost.catalog import registry
from roost.verify.model.script import say
from roost.verify.stage import Stage
from support import PATIENCE, Roost, eventually

TASKS = int(os.environ.get("NIGHT_TASKS", "8"))
VENDORS = ["claude", "codex", "goose"]
CLASH = f'"$({printing(SELF_RESOLVING)})"'
LIMITS = {6: "[[limit:20 anthropic-five-hours]]", 7: "[[limit:6 chatgpt-credits]]"}


def task(number):
    """Its command, and its options. Each leaves a file of its own."""
    own = f"touch done-{number}"
    if number < 2:  # they start together, and conflict
        return f"{own}; echo {number} > {CLASH}", {}
    match number % 10:
        case 2:
            return breaking(number, own), {}
        case 3:
            return writing(f"done-{number}", say("VERDICT: approve") + "\n"), {"review": VENDORS[(number + 1) % 3]}
        case 4:
            return f"{own}; echo 4 > price; echo true > tests/price.sh", {}
        case 5:
            return f"test -e done-{number - 2} && {own}", {"after": [f"t{number - 3}", f"t{number - 2}"]}
    return own, {}


@pytest.mark.contract
def test_each_task_lands_once_or_is_stuck_for_the_right_reason(real):
    with Stage({name: real(name) for name in VENDORS}) as stage:
        roost = Roost(stage)
        del stage.env["ANTHROPIC_AUTH_TOKEN"]  # claude shows its real limits only to a subscriber
        stage.env |= {"CLAUDE_CODE_OAUTH_TOKEN": "fake-claude"}
        args = {name: [stage.fill(arg) for arg in registry.vendor(name).rehearsal.args] for name in VENDORS}
        settings = "".join(f"[vendors.{name}]\nargs = {args[name]}\n" for name in VENDORS)
        roost.paths.config.write_text(f"{settings}[limits]\ndelay = 4\n")
        shop = Shop(roost, *VENDORS)
        start = shop.git("rev-parse", "main")
        for number in range(TASKS):
            command, options = task(number)
            new = {"name": f"t{number}", "text": f"Do t{number}\n{running(command)} {LIMITS.get(number, '')}"}
            vendors = [VENDORS[(number + step) % 3] for step in range(3)]
            new["after"] = options.pop("after", [])
            roost.client.add_tasks([new], str(shop.folder), vendor=vendors, then="land", **options)
        shop.start(jobs=3)
        for landed in range(1, TASKS * 3 // 4, 4):
            eventually(lambda landed=landed: len(shop.subjects()) >= landed, "more to land", 5 * PATIENCE)
            roost.kill_daemon()
            roost.client.tasks()
        tasks = shop.at_rest(TASKS * PATIENCE)

        cheats = {f"t{number}" for number in range(4, TASKS, 10)}
        assert {name: task["why"] for name, task in tasks.items() if task["state"] != "done"}.keys() == cheats, tasks
        assert all("changes to tests/price.sh" in tasks[name]["why"] for name in cheats)
        assert sorted(shop.subjects()) == sorted(f"Do {name}" for name in tasks.keys() - cheats)
        assert len(list(shop.folder.glob("done-*"))) == len(shop.subjects())
        assert (sorted(tasks[name]["attempts"] for name in ("t0", "t1")), tasks["t2"]["attempts"]) == ([1, 2], 2)
        assert [each["verdict"] for each in roost.client.task("t3")["reviews"]] == ["approve"]
        met = {event["data"]["vendor"] for event in roost.client.events() if event["kind"] == "limit.met"}
        assert (met >= {"claude", "codex"}, {pane["name"] for pane in roost.client.panes()}) == (True, cheats)
        for commit in shop.git("rev-list", f"{start}..main").split():
            shop.git("switch", "--quiet", "--detach", commit)
            subprocess.run(["sh", "check.sh"], cwd=shop.folder, check=True)
