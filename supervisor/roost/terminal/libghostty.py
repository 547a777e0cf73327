"""The part of libghostty-vt's C API that roost calls.

The library comes from the pyghostty wheel, whose own binding takes ten times as long to import. A test checks these
layouts and numbers against the library's description of itself.
"""

import ctypes
import sys
from ctypes import CFUNCTYPE, POINTER, Structure, c_bool, c_char_p, c_int, c_size_t, c_uint8, c_uint16, c_uint32
from ctypes import c_uint64 as c_u64
from ctypes import c_void_p as Pointer
from enum import IntEnum
from importlib.util import find_spec
from pathlib import Path
from typing import Any

_package = find_spec("pyghostty")
assert _package and _package.origin
_file = "libghostty-vt.dylib" if sys.platform == "darwin" else "libghostty-vt.so"
library = ctypes.PyDLL(str(Path(_package.origin).with_name("_lib") / _file))  # PyDLL: calls are short, so keep the GIL


class TerminalOption(IntEnum):
    WRITE_PTY = 1
    SIZE = 6
    COLOR_SCHEME = 7
    COLOR_FOREGROUND = 11
    COLOR_BACKGROUND = 12
    COLOR_PALETTE = 14
    KITTY_IMAGE_STORAGE_LIMIT = 15
    GLYPH_PROTOCOL = 24
    SCROLLBACK_MAX_BYTES = 27


class TerminalData(IntEnum):
    CURSOR_X = 3
    CURSOR_Y = 4
    ACTIVE_SCREEN = 6
    KITTY_KEYBOARD_FLAGS = 8
    TITLE = 12
    SCROLLBACK_ROWS = 15
    MODE = 37
    VT_GROUND = 38


class PointTag(IntEnum):
    ACTIVE = 0
    VIEWPORT = 1
    SCREEN = 2


class TerminalScrollViewportTag(IntEnum):
    BOTTOM = 1
    ROW = 3


class RenderStateRowData(IntEnum):
    RAW = 2
    CELLS = 3
    CELLS_RAW = 5


class RenderStateRowCellsData(IntEnum):
    STYLE = 2
    GRAPHEMES_UTF8 = 9


OUT_OF_SPACE = -3
ROW_ITERATOR = 4
ROW_WRAP = 1
COMPRESS_FULLY = 1

# The lowest bit of each field in a cell's 64 bits.
CELL_TAG, CELL_CONTENT, CELL_STYLE, CELL_WIDE, CELL_LINK = 0, 2, 26, 42, 45


class String(Structure):
    _fields_ = (("ptr", Pointer), ("len", c_size_t))


class Buffer(Structure):
    _fields_ = (("ptr", Pointer), ("cap", c_size_t), ("len", c_size_t))


class Point(Structure):
    _fields_ = (("tag", c_int), ("_gap", c_int), ("x", c_uint16), ("y", c_uint32), ("_rest", c_u64))


class GridRef(Structure):
    _fields_ = (("size", c_size_t), ("node", Pointer), ("x", c_uint16), ("y", c_uint16))


class Selection(Structure):
    _fields_ = (("size", c_size_t), ("start", GridRef), ("end", GridRef), ("rectangle", c_bool))


class TerminalSelectionFormatOptions(Structure):
    _fields_ = (("size", c_size_t), ("emit", c_int), ("unwrap", c_bool), ("trim", c_bool), ("selection", Pointer))


class TerminalModeConfig(Structure):
    _fields_ = (("mode", c_uint16), ("value", c_bool))


class TerminalScrollViewport(Structure):
    _fields_ = (("tag", c_int), ("value", c_size_t), ("_rest", c_u64))


class SizeReportSize(Structure):
    _fields_ = (("rows", c_uint16), ("columns", c_uint16), ("cell_width", c_uint32), ("cell_height", c_uint32))


class StyleColor(Structure):
    _fields_ = (("tag", c_int), ("value", c_u64))


# A style's flags in their order, each with its SGR parameter.
FLAGS = {
    "bold": 1,
    "italic": 3,
    "faint": 2,
    "blink": 5,
    "inverse": 7,
    "invisible": 8,
    "strikethrough": 9,
    "overline": 53,
}


class Style(Structure):
    _fields_ = (
        ("size", c_size_t),
        *((name, StyleColor) for name in ("fg_color", "bg_color", "underline_color")),
        *((name, c_bool) for name in FLAGS),
        ("underline", c_int),
    )


WritePty = CFUNCTYPE(None, Pointer, Pointer, Pointer, c_size_t)
ReportSize = CFUNCTYPE(c_bool, Pointer, Pointer, POINTER(SizeReportSize))
ReportScheme = CFUNCTYPE(c_bool, Pointer, Pointer, POINTER(c_int))


def _function(name: str, *arguments: Any, result: Any = c_int) -> Any:
    function = getattr(library, f"ghostty_{name}")
    function.argtypes, function.restype = arguments, result
    return function


terminal_new = _function("terminal_new", Pointer, Pointer, c_uint16, c_uint16)
terminal_free = _function("terminal_free", Pointer, result=None)
terminal_set = _function("terminal_set", Pointer, c_int, Pointer)
terminal_get = _function("terminal_get", Pointer, c_int, Pointer)
terminal_get_many = _function("terminal_get_multi", Pointer, c_size_t, Pointer, Pointer, Pointer)
terminal_write = _function("terminal_vt_write", Pointer, c_char_p, c_size_t, result=None)
terminal_resize = _function("terminal_resize", Pointer, c_uint16, c_uint16, c_uint32, c_uint32)
terminal_compress = _function("terminal_compress", Pointer, c_int, Pointer)
scroll_viewport = _function("terminal_scroll_viewport", Pointer, TerminalScrollViewport, result=None)
grid_ref = _function("terminal_grid_ref", Pointer, Point, Pointer)
hyperlink_uri = _function("grid_ref_hyperlink_uri", Pointer, Pointer, c_size_t, Pointer)
format_selection = _function(
    "terminal_selection_format_buf", Pointer, TerminalSelectionFormatOptions, Pointer, c_size_t, Pointer
)
default_palette = _function("color_palette_default", Pointer, result=None)
codepoint_width = _function("unicode_codepoint_width", c_uint32, result=c_uint8)
row_get = _function("row_get", c_u64, c_int, Pointer)

render_new = _function("render_state_new", Pointer, Pointer)
render_free = _function("render_state_free", Pointer, result=None)
render_update = _function("render_state_update", Pointer, Pointer)
render_get = _function("render_state_get", Pointer, c_int, Pointer)
render_clean = _function("render_state_clean", Pointer)
rows_new = _function("render_state_row_iterator_new", Pointer, Pointer)
rows_free = _function("render_state_row_iterator_free", Pointer, result=None)
rows_next = _function("render_state_row_iterator_next", Pointer, result=c_bool)
rows_next_dirty = _function("render_state_row_iterator_next_dirty", Pointer, Pointer, result=c_bool)
rows_get = _function("render_state_row_get", Pointer, c_int, Pointer)
cells_new = _function("render_state_row_cells_new", Pointer, Pointer)
cells_free = _function("render_state_row_cells_free", Pointer, result=None)
cells_select = _function("render_state_row_cells_select", Pointer, c_uint16)
cells_get = _function("render_state_row_cells_get", Pointer, c_int, Pointer)


def filled(call: Any, *arguments: Any) -> str:
    """The text from a function whose last arguments are a buffer, its size, and the length that it needed."""
    buffer, length = _scratch, c_size_t()
    result = call(*arguments, buffer, len(buffer), ctypes.byref(length))
    if result == OUT_OF_SPACE:
        buffer = ctypes.create_string_buffer(length.value)
        result = call(*arguments, buffer, len(buffer), ctypes.byref(length))
    return "" if result else ctypes.string_at(buffer, length.value).decode(errors="replace")


_scratch = ctypes.create_string_buffer(1 << 15)
