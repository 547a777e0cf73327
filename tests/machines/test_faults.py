"""A lost connection or a killed daemon costs no turn, prompt or event."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from roost.errors import Conflict, Unavailable
from roost.machines import machine, ssh
from support import PATIENCE, eventually


def replies(pair):
    return [turn["reply"] for turn in pair.far.client.turns("api")]


def assert_events_match(pair, since):
    """Each of its events is here once, in order."""

    def told(client, pane, left_out):
        events = (each for each in client.events(pane=pane) if each["at"] >= since)
        return [(each["kind"], each["at"]) for each in events if not each["kind"].startswith(left_out)]

    def same():
        here = told(pair.near.client, "far:api", ("machine.", "prompt.kept", "prompt.cancelled"))
        return here and here == told(pair.far.client, "api", ())

    eventually(same, "the events to match")


def test_reconnects_back_off_and_most_after_a_refused_sign_in():
    delays = [machine.FIRST_DELAY]
    for _ in range(8):
        delays.append(machine.next_delay(delays[-1], Unavailable("down"), held=False))
    assert delays == [0.25, 0.5, 1, 2, 4, 8, 16, 30, 30]
    assert machine.next_delay(30, Unavailable("cut"), held=True) == 0.25
    assert machine.next_delay(1, ssh.NeedsPerson("denied"), held=False) == 300


def test_a_cut_link_keeps_prompts_in_order_and_refuses_answers(pair):
    near, began = pair.near, time.time()
    near.new("local", "shell")
    pair.new()
    first = near.client.send("far:api", "[[run:true]] [[say:one]]")
    near.wait("far:api", "awaiting_input")
    with pair.cut():
        listed = near.run("ls")
        assert "far is unreachable" in listed.stderr and "last seen" in listed.stdout
        lost = near.client.pane("far:api")
        assert (lost["state"], lost["phase"], lost["ask"]) == ("unknown", "unreachable", None)
        assert began < lost["since"] == pair.machine()["last_seen"]

        assert "far is unreachable" in near.run("doctor").stdout

        kept = [near.client.send("far:api", f"[[say:{word}]]") for word in ("two", "never", "three")]
        near.client.cancel("far:api", kept[1]["id"])
        assert [each["id"] for each in near.json("queue", "far:api")] == [kept[0]["id"], kept[2]["id"]]
        assert near.client.send("far:api", "[[say:two]]", key=kept[0]["message"])["id"] == kept[0]["id"]
        assert near.client.pane("far:api")["queued"] == 2
        for refused in (("approve",), ("interrupt",), ("send", "x", "--interrupt"), ("send", "x", "--no-queue")):
            done = near.run(refused[0], "far:api", *refused[1:])
            assert (done.returncode, "far is unreachable" in done.stderr) == (1, True)
        assert near.run("wait", "far:api", "--for", "idle", "--timeout", "0.2").returncode == 124
        with pytest.raises(Conflict, match="still kept"):
            near.client.remove_machine("far")
        waiting = near.popen("send", "far:api", "[[say:four]]", "--wait")
        eventually(lambda: len(near.client.queue("far:api")) == 3)
        near.kill_daemon()
        assert near.client.pane("far:api")["queued"] == 3
    assert pair.far.client.pane("api")["state"] == "awaiting_input"
    near.client.approve("far:api")
    assert waiting.communicate(timeout=PATIENCE)[0] == "four\n"
    assert [near.turn_of(each)["reply"] for each in (first, kept[0], kept[2])] == ["one", "two", "three"]
    assert replies(pair) == ["one", "two", "three", "four"]
    assert_events_match(pair, began)


def test_a_silent_link_is_noticed_and_delivers_nothing_late(pair):
    near, began = pair.near, time.time()
    pair.new()
    near.client.send("far:api", "[[run:true]] [[say:one]]")
    near.wait("far:api", "awaiting_input")
    near.client.panes()
    pair.sshd.freeze()
    try:
        answering, sending = near.popen("deny", "far:api"), near.popen("send", "far:api", "[[say:two]]")
        assert near.new("local", "shell")["name"] in [pane["name"] for pane in near.client.panes()]
        assert "silent" in pair.reaches("unreachable")["error"]
        assert (answering.wait(PATIENCE), sending.wait(PATIENCE)) == (1, 0)
        assert "kept here" in sending.communicate()[1]
    finally:
        pair.sshd.thaw()
    pair.reaches("connected")
    near.client.approve("far:api")
    eventually(lambda: replies(pair) == ["one", "two"])
    assert_events_match(pair, began)


DIE_ONCE_QUEUED = """
import os, sys
if "roost.daemon" in sys.orig_argv and not os.path.exists(died := os.path.expanduser("~/died")):
    from roost.panes.queue import messages
    enqueue = messages.enqueue
    messages.enqueue = lambda *args, **named: (enqueue(*args, **named), open(died, "w"), os._exit(1))
"""


def test_a_prompt_that_arrived_but_was_not_acknowledged_is_delivered_once(strangers):
    near, far = strangers.near, strangers.far
    far.patch_python(DIE_ONCE_QUEUED)
    strangers.sshd.cut()
    strangers.sshd.start()
    near.client.add_machine("far")
    strangers.new("cat", "shell", args=["sh", "-c", "stty -echo; echo ready; exec cat"])
    near.shows("far:cat", "ready")
    first = near.client.send("far:cat", "first")
    assert "kept here" in first["why"] and (far.home / "died").exists()
    near.turn_of(near.client.send("far:cat", "second"))
    assert near.turn_of(first) is None
    near.shows("far:cat", "second")
    assert near.client.screen("far:cat")["text"].split() == ["ready", "first", "second"]


def test_one_request_to_wait_outlasts_a_lost_link(pair):
    pair.new("cat", "shell", args=["cat"])
    with ThreadPoolExecutor() as pool:
        with pair.cut():
            waiting = pool.submit(
                pair.near.client._call, "GET", "/v1/panes/far:cat/wait", state="exited", patience=PATIENCE
            )
            pair.far.client.stop("cat")
        assert waiting.result()["name"] == "far:cat"


def test_a_kept_prompt_goes_to_the_pane_that_it_was_sent_to(pair):
    near, far = pair.near, pair.far.client
    for name in ("renamed", "replaced", "stopped"):
        pair.new(name, "shell", args=["cat"])
    with pair.cut():
        kept = {name: near.client.send(f"far:{name}", f"for {name}") for name in ("renamed", "replaced", "stopped")}
        far.rename("renamed", "new")
        far.stop("stopped")
        far.remove("replaced")
        pair.far.new("replaced", "shell", args=["cat"])
    near.shows("far:new", "for renamed")
    for name, why in (("replaced", "has been removed"), ("stopped", "has exited")):
        with pytest.raises(Conflict, match=why):
            near.turn_of(kept[name])
    assert "for replaced" not in far.screen("replaced")["text"]
    near.client.resume("far:stopped")
    near.client.retry("far:stopped", kept["stopped"]["id"])
    near.shows("far:stopped", "for stopped")


def survives_faults(pair, vendor, **options):
    near, began = pair.near, time.time()
    pair.new(vendor=vendor, **options)
    words, prompts = [], []
    for fault in (near.kill_daemon, pair.far.kill_daemon, lambda: (pair.sshd.cut(), pair.sshd.start())):
        for text in ("[[slow:1]] [[say:{}]]", "[[say:{}]]"):
            words.append(f"word{len(words)}")
            prompts.append(near.client.send("far:api", text.format(words[-1])))
        near.wait("far:api", "working")
        fault()
        words.append(f"word{len(words)}")
        prompts.append(near.client.send("far:api", f"[[say:{words[-1]}]]"))
        near.turn_of(prompts[-1])
    assert [near.turn_of(prompt)["reply"] for prompt in prompts] == replies(pair)
    assert [reply.split()[-1] for reply in replies(pair)] == words
    assert_events_match(pair, began)


def test_either_daemon_or_the_link_may_die_in_mid_turn_with_prompts_queued(pair):
    survives_faults(pair, "goose")


@pytest.mark.contract
def test_the_same_on_claude(make_pair, real):
    with make_pair({"claude": real("claude")}) as pair:
        pair.near.client.add_machine("far")
        survives_faults(pair, "claude")
