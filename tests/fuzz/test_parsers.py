"""The parsers that roost wrote take any input: none raises, and none depends on how its input was cut into reads."""

import json
import re
import socket
from contextlib import closing

import pytest

from fuzz.fuzzing import damaged, fuzz, pieces
from roost.gateway.tally import Tally
from roost.host import protocol
from roost.host.untrusted import UntrustedWire
from roost.terminal import keys, rows
from roost.terminal.keys import Key, Modes, Mouse
from roost.terminal.scanner import Scanner
from roost.ui.decoder import Decoder, Paste
from roost.verify.model.protocols import Chat, Gemini, Messages, Responses
from terminal.screens import ENGINES, emulator

MODES = [Modes(), Modes(kitty=1), Modes(kitty=31), Modes(other_keys=1), Modes(other_keys=2, application_cursor=True)]
NAMES = [b"C-c", b"M-S-x", b"S-Enter", b"^[", b"BTab", b"C-Space", b"F12", b"pgup", "S-é".encode(), b"word"]
TYPED = [
    *(b"\x1b" + each for each in b"[98;5u [1080::98;5u [97:65;2;65u [27;2;37~ [1;5D [3~ OR \x1b[D x [I [Z".split()),
    *(b"\x1b" + each for each in b"[<0;30;2m [M!\xff! [200~a\x1b[201~ ]11;rgb:ffff/80/0\x07 [?997;1n".split()),
    "a\r\x02世".encode(),
]
PRINTED = [
    *(b"\x1b" + each for each in b"[1;38;2;1;2;3m [4:3;48;5;9m [2;3H [2J [K [3L [2P [4@ [3b [2;4r [2S M 7 8 c".split()),
    *(b"\x1b" + each for each in b"[?1049h [?1049l [?7l [?6h [4h [>4;2m [>1u [<u [>q [6n [c [?2026$p (0 #8".split()),
    *(b"\x1b]" + each + b"\x07" for each in b"2;title 8;;https://a.example 52;c;aGk= 11;? 7501;?".split()),
    b"\x1b]7501;state=blocked:kind=permission:msg=aGk\x1b\\",
    b"\x1b[2 q",
    "some text, 世界 and e\u0301\t\b\r\n".encode(),
]
ROW = "\x1b[31mred\x1b[0m \x1b]8;;https://a.example\x1b\\link\x1b]8;;\x1b\\ and more than fits"
FRAMES = [
    protocol.encode({"op": "frame", "size": [20, 5], "modes": list(Modes()), "rows": [[1, ROW]], "cursor": [0, 1]}),
    protocol.encode({"op": "frame", "shape": 2, "rows": [], "cursor": [3, 4]}),
    protocol.encode({"op": "history", "rows": [ROW, ""]}),
    protocol.encode({"op": "copy", "base64": "aGk="}),
    protocol.encode_row(2, 1, ROW),
    protocol.encode_typed(b"ls"),
]
DIALECTS = {"chat": Chat, "responses": Responses, "anthropic": Messages, "gemini": Gemini}
STYLE = re.compile(r"\x1b\[[0-9;:]*m|\x1b\]8;;[^\x00-\x1f\x7f-\x9f]*\x1b\\")
CONTROL = re.compile(r"[\x00\x04-\x1f\x7f-\x9f]")  # 1 to 3 are a row's own marks


def sendable(text):
    return text.encode(errors="surrogateescape")


def test_a_keys_name_is_refused_or_can_be_sent():
    def check(chance):
        word = damaged(chance, NAMES, most=1).decode(errors="surrogateescape")
        try:
            keys.check_keys([word])
        except ValueError:
            return
        if key := keys.parse_key(word):
            assert all(sendable(keys.encode_key(key, modes)) for modes in MODES), word

    fuzz(check)


def test_what_the_outer_terminal_sends_can_be_passed_on():
    def decoded(reads):
        decoder = Decoder()
        return [event for data in reads for event in decoder.feed(data)] + decoder.flush()

    def check(chance):
        data = damaged(chance, TYPED)
        events = decoded([data])
        assert events == decoded(pieces(chance, data)), data
        modes = chance.choice(MODES)._replace(paste=True, mouse=1003, sgr_mouse=chance.random() < 0.5)
        for event in events[:50]:
            match event:
                case Key():
                    assert sendable(keys.encode_key(event, modes)) or event.mods & keys.SUPER
                case Mouse():
                    sendable(keys.encode_mouse(event, modes))
                case Paste(text):
                    assert sendable(keys.encode_paste(text, modes)).count(b"\x1b") == 2

    fuzz(check)


@pytest.mark.parametrize("engine", ENGINES)
def test_what_a_program_prints_gives_harmless_rows(engine):
    def check(chance):
        data, terminal, scanner = damaged(chance, PRINTED, most=12), emulator(engine), Scanner()
        found = []
        for piece in pieces(chance, data):
            terminal.feed(piece)
            found += [sequence for _, sequence in scanner.scan(piece)]
        assert found == [sequence for _, sequence in Scanner().scan(data)], data
        json.dumps([terminal.modes(), terminal.status, terminal.sight().lines])
        for row in terminal.screen.history(5):
            assert len(rows.split(row)) <= terminal.screen.cols and not CONTROL.search(STYLE.sub("", row)), data

    fuzz(check)


def test_a_hosts_frames_are_harmless_or_end_the_connection():
    def check(chance):
        near, far = socket.socketpair()
        with closing(UntrustedWire(near)) as wire, far:
            for piece in [FRAMES[0], *pieces(chance, damaged(chance, FRAMES)[: 1 << 15])]:
                far.sendall(piece)
                for message in wire.receive():
                    assert message["op"] in ("frame", "history", "copy")
                    for row in message.get("rows", ()):
                        text = row[1] if message["op"] == "frame" else row
                        assert text.encode() is not None and not CONTROL.search(STYLE.sub("", text)), text

    fuzz(check)


def test_frames_are_the_same_however_they_are_cut():
    def decoded(reads):
        decoder = protocol.Decoder()
        try:
            return [message for data in reads for message in decoder.feed(data)]
        except ValueError:
            return None

    def check(chance):
        data = damaged(chance, FRAMES)
        assert decoded([data]) == decoded(pieces(chance, data)), data

    fuzz(check)


def test_a_providers_answer_gives_counts_that_can_be_stored():
    answers = {name: dialect("a-model", "hi", None, 3, id="an-id") for name, dialect in DIALECTS.items()}
    streams = {name: [f"data: {json.dumps(e)}\r\n\r\n" for e in each.stream(["hi"])] for name, each in answers.items()}

    def read(name, reads):
        tally = Tally(name)
        for data in reads:
            tally.feed(data)
        tally.finish()
        return tally.model, tally.usage, tally.final

    def check(chance):
        name = chance.choice(list(DIALECTS))
        data = damaged(chance, [event.encode() for event in (*streams[name], json.dumps(answers[name].whole()))])
        model, usage, _ = whole = read(name, [data])
        assert whole == read(name, pieces(chance, data)), data
        assert all(type(count) is int and 0 <= count < 1 << 43 for count in (usage or {}).values()), data
        assert model is None or model.encode(), data

    fuzz(check)
