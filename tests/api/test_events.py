import json
from itertools import islice

import pytest

from roost.client import Client
from roost.records.database import Database


def read(stream, count):
    """The next events of a stream, each of whose ids must be its `seq`."""
    events, lines = [], iter(stream)
    while len(events) < count:
        if (line := next(lines)).startswith(b"id: "):
            events.append(json.loads(next(lines).removeprefix(b"data: ")))
            assert events[-1]["seq"] == int(line[4:])
    return events


def latest(api):
    return api("GET", "/v1/events/latest").body["seq"]


def happen(roost, count):
    for _ in range(count):
        roost.client.save_layout(roost.client.layout())


def backlog(roost, count, padding=0):
    db = Database(roost.paths.database)
    with db.transaction():
        for _ in range(count):
            db.emit("layout.saved", None, padding="x" * padding)
    db.close()


def seqs(events):
    return [event["seq"] for event in events]


def test_pages_join_without_gap_or_repeat(roost, api):
    start = latest(api)
    backlog(roost, 2500)
    assert len(api("GET", f"/v1/events?after_seq={start}").body) == 1000
    assert seqs(api("GET", f"/v1/events?after_seq={start}&limit=2").body) == [start + 1, start + 2]
    assert seqs(roost.client.events(start)) == list(range(start + 1, start + 2501))
    assert api("GET", f"/v1/events?after_seq={start + 2500}").body == []


def test_a_stream_replays_then_goes_live(roost, api):
    start = latest(api)
    happen(roost, 2)
    with api.open("GET", f"/v1/events/stream?after_seq={start}") as stream:
        assert stream.headers.get_content_type() == "text/event-stream"
        replayed = read(stream, 2)
        happen(roost, 2)
        assert replayed + read(stream, 2) == api("GET", f"/v1/events?after_seq={start}").body


def test_a_stream_can_be_one_panes(roost, api):
    with api.open("GET", f"/v1/events/stream?after_seq={latest(api)}&pane=two") as stream:
        for name in ("one", "two"):
            roost.new(name, "shell", args=["cat"])
        assert [(e["pane"], e["kind"]) for e in read(stream, 2)] == [("two", "pane.created"), ("two", "launch.started")]


def test_last_event_id_beats_the_url(roost, api):
    happen(roost, 3)
    seen = latest(api) - 1
    with api.open("GET", "/v1/events/stream?after_seq=0", Last_Event_ID=str(seen)) as stream:
        assert seqs(read(stream, 1)) == [seen + 1]


@pytest.mark.parametrize("bad", ["soon", "-1", "1.5", str(2**64)])
def test_a_bad_last_event_id_is_refused(api, bad):
    assert api("GET", "/v1/events/stream", Last_Event_ID=bad).refusal == (400, "invalid")


def test_following_rides_out_a_crash_on_either_socket(roost, api):
    start = latest(api)
    followers = [roost.client.follow(), Client(url=api.url, token=api.token).follow()]
    happen(roost, 3)
    assert [next(each)["seq"] for each in followers] == [start + 1] * 2
    roost.kill_daemon()
    happen(roost, 3)
    for each in followers:
        assert seqs(islice(each, 5)) == list(range(start + 2, start + 7))
        each.close()


def test_a_stalled_reader_holds_nobody_up_and_loses_nothing(roost, api):
    start = latest(api)
    backlog(roost, 4000, padding=4000)  # far more than a socket buffers
    with api.open("GET", f"/v1/events/stream?after_seq={start}") as stalled:
        with api.open("GET", f"/v1/events/stream?after_seq={start + 4000}") as brisk:
            happen(roost, 1)
            assert seqs(read(brisk, 1)) == [start + 4001]
        assert seqs(read(stalled, 4001)) == list(range(start + 1, start + 4002))
