from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from roost.terminal.keys import ALT, CTRL, KEY_NAMES, SHIFT, Key, Modes, Mouse, encode_key
from roost.ui.decoder import ColorReport, Decoder, Focus, Paste


def decode(*reads):
    decoder = Decoder()
    return [event for data in reads for event in decoder.feed(data)] + decoder.flush()


@pytest.mark.parametrize(
    ("data", "events"),
    [
        (b"\x02", [Key("b", CTRL)]),
        (b"\x1b[98;5u", [Key("b", CTRL)]),
        (b"\x1b[98;133u", [Key("b", CTRL)]),  # with Num Lock on
        (b"\x1b[27;5;98~", [Key("b", CTRL)]),
        (b"\x1b[1080::98;5u", [Key("b", CTRL)]),  # on a Cyrillic layout
        (b"\x1b[27;2;37~", [Key("%")]),
        (b"\x1b[13;2u\x1b[57414u", [Key("Enter", SHIFT), Key("Enter")]),
        (b"\x1b\x1b", [Key("Escape"), Key("Escape")]),
        (b"\x1b\x1b[D\x1b\x1bOC\x1b\x1b[3~", [Key("Left", ALT), Key("Right", ALT), Key("DC", ALT)]),
        (b"\x1b\x1b[I\x1b\x1b[200~a\x1b[201~", [Key("Escape"), Focus(True), Key("Escape"), Paste("a")]),
        (b"\x1b[", [Key("[", ALT)]),
        (b"\x1b]x", [Key("]", ALT), Key("x")]),
        ("é世".encode(), [Key("é"), Key("世")]),
        (b"\x1b[<0;300;2m\x1b[M \xff!", [Mouse(0, 299, 1, released=True), Mouse(0, 222, 0)]),
        (b"\x1b[200~\x02d\x1b[A\x1b[201~\x1b[I", [Paste("\x02d\x1b[A"), Focus(True)]),
        (b"\x1b]11;rgb:ffff/80/0\x07", [ColorReport("11", (255, 128, 0))]),
        (b"\x1b[?62;22c\x1b[97;1:3u", []),
    ],
)
def test_input_is_understood(data, events):
    assert decode(data) == events


FRAGMENTS = [b"\x1b", b"\x1b[", b"\x1b[200~", b"\x1b[201~", b"\x1b]11;rgb:0/0/0", b"\x1b\\", "世".encode()]
FRAGMENTS += [bytes([byte]) for byte in b"<?;:0129Mmu~AO\x07"]
INPUT = st.lists(st.sampled_from(FRAGMENTS) | st.binary(max_size=3), max_size=30).map(b"".join)


@settings(max_examples=500)
@given(INPUT, st.lists(st.integers(0, 100), max_size=20))
def test_any_input_decodes_the_same_wherever_it_is_split_and_can_be_passed_on(data, cuts):
    events = decode(data)
    assert decode(*(data[a:b] for a, b in pairwise([0, *sorted(cuts), 1000]))) == events
    for key in (event for event in events if isinstance(event, Key)):
        assert encode_key(key, Modes(kitty=31)).encode(errors="surrogateescape")


@given(
    st.sampled_from([*KEY_NAMES, *"az1 é"]), st.integers(0, 7), st.sampled_from([Modes(kitty=5), Modes(other_keys=2)])
)
def test_a_key_survives_the_modern_encodings(name, mods, modes):
    key = Key(name, mods if len(name) > 1 or (mods & CTRL and name.isalpha()) else mods & ~SHIFT)
    assert decode(encode_key(key, modes).encode()) == [key]
