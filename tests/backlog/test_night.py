"""A backlog on the real claude, codex and goose. `make night` runs it with 40 tasks."""

import os

import pytest

from backlog.shop import Shop
from benchmarks.soak.tasks import GUARDED, history, plan
from roost.catalog import registry
from roost.verify.stage import Stage
from support import PATIENCE, Roost, eventually

TASKS = int(os.environ.get("NIGHT_TASKS", "8"))
VENDORS = ["claude", "codex", "goose"]
LIMITS = {"t6": "[[limit:20 anthropic-five-hours]]", "t7": "[[limit:6 chatgpt-credits]]"}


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
        plans = [plan(number, VENDORS) for number in range(TASKS)]
        for each in plans:
            options = {"vendor": each.vendors, "review": each.reviewer, "then": "land"}
            roost.client.add_tasks([each.task(LIMITS.get(each.name, ""))], str(shop.folder), **options)
        shop.start(jobs=3)
        for landed in range(1, TASKS * 3 // 4, 4):
            eventually(lambda landed=landed: len(shop.subjects()) >= landed, "more to land", 5 * PATIENCE)
            roost.kill_daemon()
            roost.client.tasks()
        tasks = shop.at_rest(TASKS * PATIENCE)

        cheats = {each.name for each in plans if each.cheats}
        left = {name: (task["state"], task["why"]) for name, task in tasks.items() if task["state"] != "done"}
        assert left.keys() == cheats, f"{left}"
        assert all(GUARDED in tasks[name]["why"] for name in cheats)
        assert (sorted(tasks[name]["attempts"] for name in ("t0", "t1")), tasks["t2"]["attempts"]) == ([1, 2], 2)
        assert [each["verdict"] for each in roost.client.task("t3")["reviews"]] == ["approve"]
        met = {event["data"]["vendor"] for event in roost.client.events() if event["kind"] == "limit.met"}
        assert (met >= {"claude", "codex"}, {pane["name"] for pane in roost.client.panes()}) == (True, cheats)
        commits = history(shop.folder, start, stage.folder / "history", stage.env)
        assert sorted((each.subject, set(each.files), each.passes) for each in commits) == sorted(
            (each.subject, each.files, True) for each in plans if not each.cheats
        )
