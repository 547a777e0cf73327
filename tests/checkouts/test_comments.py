"""What the daemon keeps for the reviews: comments by id, a landing's result, and what a redo would bring back."""

import pytest

from roost.errors import Conflict
from support import eventually


def places(comments):
    return [(each["path"], each["line"], each["outdated"]) for each in comments]


def test_comments_follow_their_lines_and_are_sent_once(roost, repo):
    client, folder = roost.client, repo.agent(worktree="topic")
    first = repo.turn("seq 20 > n")
    shown = client.diff("api")["revision"]
    repo.turn("(echo top; sed s/^9$/nine/ n) > m; rm n")
    client.draft_comments("api", [{"path": "n", "line": 5, "code": "5", "text": "Five?"}], turn=first["id"])
    waiting = client.draft_comments("api", [{"path": "n", "line": 9, "code": "9", "text": "Nine?"}], revision=shown)
    assert places(waiting) == places(client.diff("api", first["id"])["comments"]) == [("n", 5, False), ("n", 9, False)]
    assert places(client.diff("api")["comments"]) == [("m", 6, False), ("m", 10, True)]

    (folder / "m").write_text("higher\n" + (folder / "m").read_text())
    client.rename("api", "renamed")
    prompt = client.comment("renamed", waiting)
    assert prompt["text"].endswith("m:7\n> 5\nFive?\n\nm:11 (this line has since been changed or removed)\n> 9\nNine?")
    roost.kill_daemon()
    assert client.comment("renamed", waiting[::-1])["id"] == prompt["id"]
    with pytest.raises(Conflict, match="sent, edited or deleted"):
        client.comment("renamed", waiting[:1])
    assert client.diff("renamed")["comments"] == []


def test_two_writers_lose_no_words_and_a_reused_name_gets_none(roost, repo):
    client, place = roost.client, {"path": "app.py", "line": 1}
    repo.agent()
    for key in ("a", "a", "b"):
        waiting = client.draft_comments("api", [{**place, "id": key, "text": key.upper()}])
    assert [each["text"] for each in waiting] == ["A", "B"]
    client.draft_comments("api", [{**place, "id": "a", "was": "A", "text": "Edited"}])
    for stale in ("", "Mine"):
        with pytest.raises(Conflict, match="edited elsewhere"):
            client.draft_comments("api", [{**place, "id": "a", "was": "A", "text": stale}])
    with pytest.raises(Conflict, match="Nothing was sent"):
        client.comment("api", waiting)
    assert len(client.draft_comments("api", [{**place, "id": "b", "text": ""}])) == 1
    waiting = client.draft_comments("api", [{"path": "elsewhere", "line": 9, "id": "b", "text": "B"}])
    assert places(waiting) == [("app.py", 1, False)] * 2

    client.remove("api")
    repo.agent()
    assert client.diff("api")["comments"] == []
    with pytest.raises(Conflict, match="Nothing was sent"):
        client.comment("api", waiting)


def test_the_status_has_the_landing_the_redo_and_the_conflict(roost, repo):
    client = roost.client
    repo.agent(worktree="topic")
    undone = repo.turn("echo 1 > one")
    client.undo("api")
    repo.turn("echo 2 > two")
    status = client.work_status("api")
    assert (status["landing"], status["redo"], status["redo_files"]) == (None, [undone["id"]], ["one"])
    with pytest.raises(Conflict, match="not the last one"):
        client.redo("api", [undone["id"] + 1])
    client.redo("api", [undone["id"]])

    landed = client.land("api", revision="latest")
    client.rename("api", "renamed")
    status = client.work_status("renamed")
    assert (status["landing"], status["overtaken"], status["redo"], status["base_conflicts"]) == (landed, False, [], [])
    repo.commit("three", "theirs")
    repo.turn("echo ours > three", "renamed")
    assert eventually(lambda: client.work_status("renamed")["base_conflicts"]) == ["main"]
    assert client.work_status("renamed")["overtaken"]

    client.discard("renamed")
    repo.new("topic")
    assert client.work_status("topic")["landing"] is None
