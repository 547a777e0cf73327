"""What holds for every action: a key makes it count once, and a stamp ties it to what was shown."""

import json
from concurrent.futures import ThreadPoolExecutor

from support import eventually


def names(roost):
    return [pane["name"] for pane in roost.client.panes()]


def test_a_repeat_gets_the_first_answer_even_from_the_next_daemon(roost, api):
    def start(key="k", **options):
        return api("POST", "/v1/panes", {"vendor": "shell", "cwd": str(roost.project), **options}, Idempotency_Key=key)

    with ThreadPoolExecutor() as pool:
        first, *others = pool.map(start, "kkk")
    assert first.status == 201 and all(each.body == first.body for each in others)
    roost.kill_daemon()
    assert names(roost) == [first.body["name"]]
    assert start()[:2] == (201, first.body) and len(names(roost)) == 1
    assert start(name="other").refusal == (409, "conflict")
    assert start("k" * 201).refusal == (400, "invalid")

    assert start("again", name=first.body["name"]).refusal == (409, "taken")
    removals = [api("DELETE", f"/v1/panes/{first.body['name']}", Idempotency_Key="k") for _ in range(2)]
    assert [each.status for each in removals] == [200, 200]
    assert start("again", name=first.body["name"]).status == 201  # a refusal does not spend its key


def test_what_a_crash_cut_off_is_not_done_again(roost, api):
    roost.new("sh", "shell")
    ran, body = (
        roost.project / "ran",
        {"command": ["sh", "-c", "echo once >> ran; until [ -e go ]; do sleep 0.1; done"]},
    )
    lost = api.begin("POST", "/v1/panes/sh/exec", body, Idempotency_Key="k")
    eventually(ran.exists)
    roost.kill_daemon()
    lost.close()
    (roost.project / "go").touch()
    names(roost)
    again = api("POST", "/v1/panes/sh/exec", body, Idempotency_Key="k")
    assert again.refusal == (409, "conflict") and "cut off" in json.dumps(again.body)
    assert ran.read_text() == "once\n"


def test_an_action_is_refused_if_its_pane_is_not_as_it_was_shown(roost, api):
    def act(verb, stamp, body=None):
        return api("POST", f"/v1/panes/api/{verb}", body, Roost_Shown=stamp)

    roost.new()
    roost.ask("api", "[[say:fine]]")
    stale = roost.client.pane("api")["stamp"]
    roost.ask("api", "[[fail:401]]")
    assert act("seen", stale).refusal == (412, "changed")
    pane = roost.client.pane("api")
    assert (pane["unseen"], pane["actions"], pane["error"]["actions"]) == ("failed", ["retry"], ["retry"])
    assert pane["failed_prompt"]["text"] == "[[fail:401]]"
    assert [act("seen", pane["stamp"]).body["unseen"] for _ in range(2)] == [None, None]

    assert act("stop", pane["id"]).body["actions"] == ["resume"]
    assert act("prompts", pane["id"], {"text": "hi"}).body["error"]["actions"] == ["resume"]
    roost.client.rename("api", "old")
    roost.new("api", "shell")
    assert act("prompts", pane["id"], {"text": "hi"}).refusal == (412, "changed")
