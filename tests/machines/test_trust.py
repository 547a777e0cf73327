"""Another machine can send this one nothing but data."""

import json
import socket
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from roost import shapes
from roost.host import protocol, untrusted
from roost.machines import addresses, intake
from roost.system import ipc
from roost.terminal import rows
from ui.outer import Outer

FAR = addresses.Addresses("far", 2, lambda: {"far:api"}, lambda number, address, key: number + 100)
PANE = {"id": 7, "name": "api", "phase": "live", "launch": "ab12", "conflicts": ["api", "main"], "parent": "lead"}
ADVICE = "Try `roost resume api`, or `roost new goose`."


def test_names_and_ids_are_rewritten_and_other_text_is_not():
    prompt = {"id": 1, "pane": "api", "message": "key", "sender": None, "text": ADVICE}
    assert FAR.rewrite(list[shapes.Pane], [PANE | {"failed_prompt": prompt}]) == [
        PANE
        | {"id": 2 * addresses.IDS + 7, "name": "far:api", "machine": "far"}
        | {"conflicts": ["far:api", "main"], "parent": "far:lead"}
        | {"failed_prompt": prompt | {"id": 101, "pane": "far:api"}}
    ]
    assert FAR.rewrite(shapes.PaneReport, {"needs": [ADVICE]}) == {"needs": [ADVICE.replace("api", "far:api")]}
    odd = FAR.rewrite(shapes.Turn | None, {"pane": "\x1b[2J", "ended_at": 1e18})
    assert odd == {"pane": "far:\\x1b[2J", "ended_at": addresses.LAST_TIME}


@pytest.mark.parametrize(
    ("shape", "same"),
    [(shapes.Landing, {"conflicts": ["api"]}), (shapes.ToolCall, {"arguments": PANE}), (dict[str, str], {"pane": "a"})],
)
def test_a_fields_name_alone_means_nothing(shape, same):
    assert FAR.rewrite(shape, same) == same


@pytest.mark.parametrize(
    ("kind", "data", "here"),
    [
        ("prompt.queued", {"prompt": 1, "sender": "api"}, {"prompt": 101, "sender": "far:api"}),
        ("pane.derived", {"from": "api"}, {"from": "far:api"}),
        ("pane.hold", {"hold": {"why": "`roost queue api`"}}, {"hold": {"why": "`roost queue far:api`"}}),
        ("pane.hold", {"hold": [7]}, {"hold": [7]}),
        ("gateway.registered", {"parent": "a-session"}, {"parent": "a-session"}),
    ],
)
def test_an_events_data_is_rewritten_by_its_kind(kind, data, here):
    event = {"seq": 1, "at": 1, "kind": kind}
    assert FAR.event(event | {"pane": "api", "data": data}, {}) == event | {"pane": "far:api", "data": here}


@pytest.mark.parametrize("change", [{"name": "a\x1b]0;x"}, {"name": "b:c"}, {"launch": "../../x"}, {"id": -1}])
def test_a_pane_that_could_pass_for_something_else_is_refused(change):
    with pytest.raises(intake.Unreadable):
        FAR.rewrite(shapes.Pane, PANE | change)


@pytest.mark.parametrize("raw", [b"", b"<html>", b"NaN", b"1e999", b"9" * 30, b"[" * 100_000, b'{"input": "\\u001b"}'])
def test_a_reply_of_the_wrong_shape_is_refused(raw):
    with pytest.raises(intake.Unreadable):
        intake.conform(shapes.Usage, intake.parse(raw))


def test_another_version_may_lack_a_field_or_add_one():
    said = {"kind": "odd", "said": "half a pair: \udc80", "newer": 1}
    assert intake.conform(shapes.Error, dict(said)) == {"kind": "odd", "said": said["said"], "fix": None}
    ask = intake.conform(shapes.Ask, {"id": "1", "kind": "tool", "text": "Run it?"})
    assert (ask["command"], ask["options"], ask["whole"]) == (None, [], False)
    with pytest.raises(intake.Unreadable, match="output"):  # a count is never made up
        intake.conform(shapes.Usage, {"input": 1, "cached": 0})


@given(st.lists(st.sampled_from([*"\x1b[]\\;08m?a\x07\x9b\n", "\x1b]8;;", "\x1b[0;1m", "\x1b\\", "\x1b]52;c;?"])))
def test_a_row_keeps_only_text_styles_and_links(pieces):
    row = untrusted.row("".join(pieces))
    assert rows.to_text(row).isprintable()
    assert untrusted.row(row) == row


def test_an_honest_row_is_unchanged():
    row = rows.join([(f"漢{rows.TAIL}e{rows.JOIN}\u0301", "\x1b[0;1;38;2;1;2;3m", "https://example.com/?a=1")])
    assert untrusted.row(row + rows.WRAP) == row + rows.WRAP


def test_a_row_cannot_draw_on_its_neighbours():
    assert untrusted.placed("x" * 50, 10) == "x" * 10
    assert untrusted.placed("\x1b[8mhides", 10).endswith(rows.RESET)
    assert untrusted.placed("\x1b]8;;https://example.com\x1b\\link", 10).endswith(rows.UNLINK)


def test_a_false_host_can_neither_drive_the_terminal_nor_crash_the_workspace(pair):
    pane = pair.new("sh", "shell")
    path = pair.far.paths.launch(pane["launch"]) / protocol.SOCKET
    frame = {"op": "frame", "size": [80, 5], "cursor": [0, 0]}
    visits = [
        [frame | {"rows": [[99, "x"]]}],
        [frame | {"rows": [], "shape": "1 q\x1b]0;title\x07"}],
        [[]],
        [{"op": "copy", "base64": "?"}, frame | {"rows": [[0, "\x1b]0;title\x07\x1b]52;c;?\x1b\\ still text"]]}],
    ]

    def serve(server):
        for messages in visits:
            with server.accept()[0] as connection:
                connection.sendall("".join(json.dumps(each) + "\n" for each in messages).encode())
                while connection.recv(4096):
                    pass

    path.rename(real := path.with_name("real"))
    with ipc.listen(path) as server, Outer(pair.near) as outer:
        threading.Thread(target=serve, args=(server,), daemon=True).start()
        outer.shows("still text")
    real.rename(path)
    assert b"\x1b]0;title" not in outer.received and b"\x1b]52" not in outer.received


def test_the_users_own_forwardings_are_not_opened(strangers):
    near, far = strangers.near, strangers.far
    back, agent = far.folder / "back", near.folder / "agent"
    (near.folder / "ssh_config").unlink()
    strangers.sshd.admit(near, "far", f"RemoteForward {back} {near.paths.socket}", f"ForwardAgent {agent}")
    with socket.socket(socket.AF_UNIX) as stand_in:
        stand_in.bind(str(agent))
        stand_in.listen()
        near.json("machines", "add", "far")
        strangers.new("sh", "shell", args=["sh", "-c", 'echo "[$SSH_AUTH_SOCK]"; exec cat'])
        near.shows("far:sh", "[]")
    assert not back.exists()
