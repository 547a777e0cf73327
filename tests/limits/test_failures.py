"""Failed turns, failed checks and reboots, on the real goose."""

import os
import signal

import psutil
import pytest

from limits.queues import held, notices, queue, replies
from repositories import Repository
from roost.ui import attention
from roost.verify.model import say
from support import alive, eventually


def test_a_failure_needs_the_user_though_later_turns_succeed(roost):
    told = notices(roost)
    roost.new()
    *_, last = queue(roost, "api", "[[fail:401]]", say("second"), say("third"))
    roost.turn_of(last)
    eventually(lambda: "api failed" in told())
    roost.kill_daemon()
    pane = roost.wait("api", "idle")
    assert (pane["unseen"], pane["error"], pane["earlier_error"]["kind"]) == ("failed", None, "signed_out")
    assert (attention.mark(pane), attention.waiting([pane])) == (attention.FAILED, [pane])
    assert attention.detail(pane).startswith("An earlier turn failed. ")
    assert "An earlier turn failed." in roost.run("ls").stdout
    seen = roost.client.seen("api")
    assert (seen["unseen"], seen["earlier_error"]) == (None, None)


def test_on_fail_hold_stops_at_each_failed_check(roost):
    repository = Repository(roost, roost.folder / "shop")
    repository.configure('check = "test ! -e broken"')
    repository.agent(on_fail="hold")
    *_, last = queue(roost, "api", "[[run:touch broken]]", say("talk"), "[[run:touch more]]", say("last"))
    assert "Its check failed" in held(roost, "api", "failure")["held"]
    assert len(replies(roost, "api")) == 1
    roost.json("queue", "api", "--go")
    eventually(lambda: len(replies(roost, "api")) == 3)
    assert held(roost, "api", "failure")["queued"] == 1
    roost.client.send("api", f"[[run:rm broken]] {say('mended')}", interrupt=True)
    eventually(lambda: roost.client.queue("api") == [])
    roost.turn_of(last)
    assert replies(roost, "api") == ["ok", "talk", "ok", "mended", "last"]
    queue(roost, "api", "[[run:touch broken]]", say("behind"))
    assert held(roost, "api", "failure")["actions"] == ["fix", "go"]
    assert roost.turn_of(roost.client.fix("api", "check"))["outcome"] == "completed"  # ahead of what is held


@pytest.mark.parametrize("how", ["power cut", "shutdown"])
def test_a_reboot_offers_restore_and_holds_the_queue_at_the_cut_turn(roost, how):
    pid = roost.new(restart=True)["pid"]
    cut, later = queue(roost, "api", "[[slow:3]] [[say:cut]]", say("later"))
    roost.shows("api", "word1")
    host = psutil.Process(pid).parent().pid
    with roost.stopped_daemon():
        os.kill(host, signal.SIGKILL if how == "power cut" else signal.SIGTERM)
        eventually(lambda: not alive(host))
    error = roost.wait("api", "exited")["error"]
    assert (error["kind"], error["said"]) == ("cut_off", "")
    for printed in (roost.run("ls").stdout, roost.run("report").stdout):
        assert "`roost restore`" in printed and "goose said" not in printed
    roost.json("restore")
    assert f"--retry {cut['id']}" in held(roost, "api", "failure")["held"]
    assert roost.wait("api", "idle")["queued"] == 1
    roost.client.retry("api", cut["id"])
    assert roost.turn_of(later)["reply"] == "later"
    assert replies(roost, "api")[1].endswith("cut") and roost.client.pane("api")["unseen"] == "completed"
