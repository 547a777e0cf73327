"""What the real goose is doing, in the commands, the workspace and the page."""

import os
import re
import signal
import sys
from pathlib import Path

from playwright.sync_api import expect

from support import eventually
from ui.outer import Outer
from web.browsing import button

AGENT = [sys.executable, str(Path(__file__).parents[1] / "acp/scripted_agent.py")]
WAITING = "sh wait '<b>x</b>'"


def test_a_running_step_shows_everywhere_and_ends_with_its_cli(roost, paired):
    (roost.project / "wait").write_text("while :; do sleep 1; done")
    pid = roost.new()["pid"]
    roost.client.send("api", f"[[run:rm -r build]] [[run:{WAITING}]]")
    roost.client.deny("api", roost.wait("api", "awaiting_input")["ask"]["id"])
    roost.client.approve("api", eventually(lambda: roost.client.pane("api")["ask"])["id"])
    eventually(lambda: roost.client.pane("api")["doing"] == f"shell: {WAITING}")
    assert re.search(rf"For \d+s, shell: {WAITING}", roost.run("ls").stdout)
    assert re.search(
        r"  Running it.\ndenied +\d+s  shell  rm -r build\n"
        rf"answer +Denied: rm -r build\nrunning +\d+s  shell  {WAITING}",
        roost.run("turns", "api", "--steps").stdout,
    )
    with Outer(roost, size=(80, 24)) as outer:
        outer.until(lambda: re.search(r"shell: sh wait +\d+s", outer.text))

    page = paired("agents")
    expect(page.locator(".row .doing")).to_have_text(re.compile(rf"shell: {WAITING}\d+s"))
    page.locator("a.row").tap()
    expect(page.locator(".flow .doing code")).to_have_text(f"shell: {WAITING}")
    expect(page.locator(".step")).to_have_count(0)
    page.get_by_text("2 steps").tap()
    expect(page.locator(".steps li")).to_contain_text(["Running it.shell rm -r build", "Denied: rm -r build", WAITING])

    roost.kill_daemon()
    assert [step["state"] for step in roost.client.turns("api")[0]["steps"]] == ["denied", "running"]
    os.kill(pid, signal.SIGKILL)
    assert roost.wait("api", "exited")["doing"] is None
    expect(page.locator(".step[data-state=failed]")).to_be_visible()  # the fold has stayed open
    expect(page.locator(".doing")).to_have_count(0)


def test_a_step_that_is_stored_when_it_ends_keeps_its_length(roost):
    roost.new(on_ask="approve")
    [step] = roost.ask("api", "[[run:sleep 3]]")["steps"]
    assert step["ended_at"] - step["started_at"] > 1


def test_a_long_turn_shows_its_latest_steps_and_the_rest_on_request(roost, paired):
    roost.new("a", "acp", args=AGENT)
    assert len(roost.ask("a", "many calls")["steps"]) == 150
    page = paired("agents/a")
    page.get_by_text("150 steps").tap()
    expect(page.locator(".step")).to_have_count(100)
    button(page, "Show earlier steps").tap()
    expect(page.locator(".step")).to_have_count(150)
    expect(button(page, "Show earlier steps")).to_have_count(0)
    [exported] = roost.json("export", "a", "--tools")["turns"]
    assert exported["tools"][7] == {"name": "read", "arguments": {"path": "7.txt"}, "result": "Text 7", "failed": False}
