"""Rows from libghostty-vt's packed cells. Its own formatter drops links and cells that only have a background.

A call per cell would be too slow, so a row's cells are read as one big integer, and each field of all of them is
taken out by one shift and one mask.
"""

import re
from collections.abc import Iterator
from ctypes import addressof, byref, c_bool, c_uint16, c_uint64, c_void_p, create_string_buffer, sizeof, string_at
from functools import lru_cache

from roost.terminal import libghostty as lib
from roost.terminal import rows
from roost.terminal.libghostty import RenderStateRowCellsData, RenderStateRowData
from roost.terminal.style import Color, Style, sgr

GRAPHEME = 1  # a cell's tag; 0 is one code point, and 2 and 3 are only a background, from the palette or as RGB
LINKED = 4
GAP = 3  # the width of a row's last cell, where a wide character did not fit
_RUNS = re.compile(r"(.)\1*", re.DOTALL)
_UNSAFE = re.compile("[\x7f-\x9f\u2028\u2029]")


class RowReader:
    def __init__(self, terminal: c_void_p) -> None:
        self._terminal = terminal
        self._state, self._rows, self._cells = c_void_p(), c_void_p(), c_void_p()
        lib.render_new(None, byref(self._state))
        lib.rows_new(None, byref(self._rows))
        lib.cells_new(None, byref(self._cells))
        self._view, self._y, self._style = lib.String(), c_uint16(), lib.Style(sizeof(lib.Style))

    def __del__(self) -> None:
        lib.cells_free(self._cells)
        lib.rows_free(self._rows)
        lib.render_free(self._state)

    def changed(self) -> dict[int, str]:
        self._rewind()
        changed = {}
        while lib.rows_next_dirty(self._rows, byref(self._y)):
            changed[self._y.value] = self._row(self._y.value)
        lib.render_clean(self._state)
        return changed

    def page(self, count: int) -> list[str]:
        """The first `count` rows of the viewport."""
        self._rewind()
        page, row, wraps = [], c_uint64(), c_bool()
        for y in range(count):
            lib.rows_next(self._rows)
            lib.rows_get(self._rows, RenderStateRowData.RAW, byref(row))
            lib.row_get(row, lib.ROW_WRAP, byref(wraps))
            page.append(self._row(y, joined=wraps.value) + (rows.WRAP if wraps.value else ""))
        return page

    def _rewind(self) -> None:
        lib.render_update(self._state, self._terminal)
        lib.render_get(self._state, lib.ROW_ITERATOR, byref(self._rows))

    def _row(self, y: int, *, joined: bool = False) -> str:
        lib.rows_get(self._rows, RenderStateRowData.CELLS_RAW, byref(self._view))
        packed = int.from_bytes(string_at(self._view.ptr, self._view.len * 8), "little")
        if joined and packed >> (last := 64 * (self._view.len - 1)) + lib.CELL_WIDE & 3 == GAP:
            packed &= (1 << last) - 1
        if not packed:
            return ""
        count = (packed.bit_length() + 63) // 64
        each, content, other = _masks(count)
        if not packed & other:
            return _text(packed >> lib.CELL_CONTENT, count)
        colors = (packed >> 1 & each) * 0xFFFFFF
        tails = packed >> lib.CELL_WIDE + 1 & ~(packed >> lib.CELL_WIDE) & each
        text = _text((packed & content) >> lib.CELL_CONTENT & ~colors | tails * ord(rows.TAIL), count)
        kinds = packed & each * 3 | (packed >> lib.CELL_LINK & each) * LINKED
        looks = _characters(kinds << 16 | packed >> lib.CELL_STYLE & each * 0xFFFF, count)
        return rows.join(self._runs(y, text, looks, packed))

    def _runs(self, y: int, text: str, looks: str, packed: int) -> Iterator[tuple[str, str, str]]:
        lib.rows_get(self._rows, RenderStateRowData.CELLS, byref(self._cells))
        styles = {0: rows.RESET}
        for run in _RUNS.finditer(looks):
            start, end = run.span()
            kind, style_id = divmod(ord(run[1]), 1 << 16)
            style = styles.get(style_id) or styles.setdefault(style_id, self._style_at(start))
            if not kind:
                yield text[start:end], style, ""
                continue
            for x in range(start, end):
                link = self._link_at(x, y) if kind & LINKED else ""
                if kind & 3 == GRAPHEME:
                    yield self._grapheme_at(x) or text[x], style, link
                elif kind & 3:
                    yield " ", _background(kind & 3, packed >> 64 * x + lib.CELL_CONTENT & 0xFFFFFF), link
                else:
                    yield text[x], style, link

    def _style_at(self, x: int) -> str:
        lib.cells_select(self._cells, x)
        lib.cells_get(self._cells, RenderStateRowCellsData.STYLE, byref(self._style))
        return _sgr(bytes(self._style))

    def _grapheme_at(self, x: int) -> str:
        space = create_string_buffer(128)
        buffer = lib.Buffer(addressof(space), len(space))
        lib.cells_select(self._cells, x)
        lib.cells_get(self._cells, RenderStateRowCellsData.GRAPHEMES_UTF8, byref(buffer))
        return rows.JOIN.join(rows.printable(space.value.decode(errors="ignore")))

    def _link_at(self, x: int, y: int) -> str:
        cell = lib.GridRef(sizeof(lib.GridRef))
        lib.grid_ref(self._terminal, lib.Point(lib.PointTag.VIEWPORT, x=x, y=y), byref(cell))
        return rows.printable(lib.filled(lib.hyperlink_uri, byref(cell)))


@lru_cache(maxsize=512)
def _masks(count: int) -> tuple[int, int, int]:
    """For `count` cells: the lowest bit of each, their contents, and all their other bits."""
    each = int.from_bytes((1).to_bytes(8, "little") * count, "little")
    content = 0xFFFFFF << lib.CELL_CONTENT
    return each, each * content, each * (content ^ (1 << 64) - 1)


def _characters(fields: int, count: int) -> str:
    return fields.to_bytes(count * 8, "little").decode("utf-32-le", "surrogatepass")[::2]


def _text(fields: int, count: int) -> str:
    text = _characters(fields, count).replace("\0", " ")
    return text if text.isascii() and "\x7f" not in text else _UNSAFE.sub(" ", text)


@lru_cache(maxsize=1024)
def _sgr(packed: bytes) -> str:
    style = lib.Style.from_buffer_copy(packed)
    flags = frozenset(code for name, code in lib.FLAGS.items() if getattr(style, name))
    colors = (_color(color.tag, color.value) for color in (style.fg_color, style.bg_color, style.underline_color))
    return sgr(Style(flags, style.underline, *colors))


@lru_cache(maxsize=256)
def _background(kind: int, value: int) -> str:
    return sgr(Style(background=_color(kind - 1, value)))


def _color(tag: int, value: int) -> Color:
    """`tag` is 0 for none, 1 for the palette and 2 for RGB."""
    return tuple(value.to_bytes(8, "little")[: (0, 1, 3)[tag]])
