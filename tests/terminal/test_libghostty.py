"""The binding against the library's description of its own types."""

import ctypes
import json
from enum import IntEnum

import pytest

from roost.terminal import libghostty as lib

lib.library.ghostty_type_json.restype = ctypes.c_char_p
TYPES = json.loads(lib.library.ghostty_type_json())["types"]


def declared(base):
    return [each for each in vars(lib).values() if isinstance(each, type) and base in each.__bases__]


@pytest.mark.parametrize("struct", declared(ctypes.Structure))
def test_a_struct_has_the_library_s_layout(struct):
    theirs = TYPES[f"Ghostty{struct.__name__}"]
    assert ctypes.sizeof(struct) == theirs["size"]
    offsets = {name: field["offset"] for name, field in theirs["fields"].items()}
    if struct is lib.Point:
        offsets |= {
            name: offsets["value"] + f["offset"] for name, f in TYPES["GhosttyPointCoordinate"]["fields"].items()
        }
    ours = {name: getattr(struct, name).offset for name, _ in struct._fields_ if not name.startswith("_")}
    assert ours.items() <= offsets.items()


@pytest.mark.parametrize("enum", declared(IntEnum))
def test_an_enum_has_the_library_s_numbers(enum):
    assert {each.name: each.value for each in enum}.items() <= TYPES[f"Ghostty{enum.__name__}"]["values"].items()


def test_a_cell_is_packed_as_assumed():
    bits = TYPES["GhosttyCell"]["bits"]
    theirs = [bits[name]["lsb"] for name in ("content_tag", "content", "style_id", "wide", "hyperlink")]
    assert theirs == [lib.CELL_TAG, lib.CELL_CONTENT, lib.CELL_STYLE, lib.CELL_WIDE, lib.CELL_LINK]
