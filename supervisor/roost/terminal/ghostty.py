"""The screen engine built on libghostty-vt."""

from ctypes import addressof, byref, c_bool, c_int, c_size_t, c_uint8, c_uint16, c_uint64, c_void_p, sizeof, string_at
from typing import Any

from roost.terminal import libghostty as lib
from roost.terminal.ghostty_rows import RowReader
from roost.terminal.libghostty import PointTag, TerminalData, TerminalOption, TerminalScrollViewportTag
from roost.terminal.screen import Colors

CELL_PIXELS = (8, 16)
_CURSOR = (c_int * 2)(TerminalData.CURSOR_X, TerminalData.CURSOR_Y)


class GhosttyScreen:
    def __init__(self, cols: int, rows: int, scrollback: int) -> None:
        self.cols, self.rows = cols, rows
        self._scrollback, self._widest = scrollback, cols
        self._terminal = c_void_p()
        if lib.terminal_new(None, byref(self._terminal), cols, rows):
            raise MemoryError("libghostty-vt could not make a terminal")
        self._reader = RowReader(self._terminal)
        self._answers: list[bytes] = []
        self._mode, self._number = lib.TerminalModeConfig(), c_uint64()
        self._cursor = (c_uint16 * 2)()
        self._cursor_places = (c_void_p * 2)(addressof(self._cursor), addressof(self._cursor) + sizeof(c_uint16))
        self._selection = lib.Selection(sizeof(lib.Selection), (sizeof(lib.GridRef),), (sizeof(lib.GridRef),))
        self._start, self._end = addressof(self._selection.start), addressof(self._selection.end)
        options = lib.TerminalSelectionFormatOptions
        self._format = options(sizeof(options), 0, False, True, addressof(self._selection))
        self._callbacks = {
            TerminalOption.WRITE_PTY: lib.WritePty(self._answer),
            TerminalOption.SIZE: lib.ReportSize(self._report_size),
            TerminalOption.COLOR_SCHEME: lib.ReportScheme(self._report_scheme),
        }
        for option, callback in self._callbacks.items():
            lib.terminal_set(self._terminal, option, callback)
        # Rows cannot carry images or glyphs, so programs must not be offered them.
        self._set(TerminalOption.KITTY_IMAGE_STORAGE_LIMIT, c_uint64(0))
        self._set(TerminalOption.GLYPH_PROTOCOL, c_bool(False))
        self._limit_history()
        self.set_colors(Colors())

    def __del__(self) -> None:
        lib.terminal_free(self._terminal)

    def feed(self, data: bytes) -> bytes:
        lib.terminal_write(self._terminal, data, len(data))
        return self._take_answers() if self._answers else b""

    def resize(self, cols: int, rows: int) -> bytes:
        self.cols, self.rows, self._widest = cols, rows, max(cols, self._widest)
        if self._scrollback:
            lib.terminal_set(self._terminal, TerminalOption.SCROLLBACK_MAX_BYTES, None)  # no limit while it reflows
        lib.terminal_resize(self._terminal, cols, rows, *CELL_PIXELS)
        self._limit_history()
        return self._take_answers()

    def set_colors(self, colors: Colors) -> None:
        self._light = colors.light
        rgb = c_uint8 * 3
        palette = (rgb * 256)()
        lib.default_palette(palette)
        for index, color in enumerate(colors.palette):
            palette[index] = rgb(*color)
        self._set(TerminalOption.COLOR_PALETTE, palette)
        self._set(TerminalOption.COLOR_FOREGROUND, rgb(*colors.foreground))
        self._set(TerminalOption.COLOR_BACKGROUND, rgb(*colors.background))

    def mode(self, number: int) -> bool:
        if number == 1049:
            return bool(self._get(TerminalData.ACTIVE_SCREEN))
        self._mode.mode, self._mode.value = number, False
        lib.terminal_get(self._terminal, TerminalData.MODE, byref(self._mode))
        return bool(self._mode.value)

    def between_sequences(self) -> bool:
        return bool(self._get(TerminalData.VT_GROUND))

    def kitty_flags(self) -> int:
        return self._get(TerminalData.KITTY_KEYBOARD_FLAGS)

    def title(self) -> str:
        title = lib.String()
        lib.terminal_get(self._terminal, TerminalData.TITLE, byref(title))
        return string_at(title.ptr, title.len).decode(errors="replace") if title.len else ""

    def cursor(self) -> tuple[int, int]:
        lib.terminal_get_many(self._terminal, 2, _CURSOR, self._cursor_places, None)
        return self._cursor[0], self._cursor[1]

    def before_cursor(self) -> str:
        x, y = self.cursor()
        if not x:
            return ""
        text = self._between(lib.Point(PointTag.ACTIVE, y=y), lib.Point(PointTag.ACTIVE, x=x - 1, y=y), unwrap=False)
        width = len(text) if text.isascii() else sum(map(lib.codepoint_width, map(ord, text)))
        return text + " " * (x - width)

    def text(self, history: int = 0) -> str:
        start = lib.Point(PointTag.ACTIVE)
        if history:
            start = lib.Point(PointTag.SCREEN, y=max(0, self._get(TerminalData.SCROLLBACK_ROWS) - history))
        return self._between(start, lib.Point(PointTag.ACTIVE, x=self.cols - 1, y=self.rows - 1), unwrap=True).rstrip()

    def changed_rows(self) -> dict[int, str]:
        return self._reader.changed()

    def history(self, limit: int) -> list[str]:
        end = self._get(TerminalData.SCROLLBACK_ROWS)
        rows = []
        for top in range(max(0, end - limit), end, self.rows):
            lib.scroll_viewport(self._terminal, lib.TerminalScrollViewport(TerminalScrollViewportTag.ROW, top))
            rows += self._reader.page(min(self.rows, end - top))
        lib.scroll_viewport(self._terminal, lib.TerminalScrollViewport(TerminalScrollViewportTag.BOTTOM))
        return rows + self._reader.page(self.rows)

    def compact(self) -> None:
        lib.terminal_compress(self._terminal, lib.COMPRESS_FULLY, byref(c_int()))

    def _limit_history(self) -> None:
        # The library's limit in lines is four times slower than its limit in bytes. A row costs 8 bytes a cell and
        # some overhead. A narrow spell gets room for the extra rows, so that widening again loses nothing.
        rows = self._scrollback and (self._scrollback + 1000) * -(-self._widest // self.cols)
        self._set(TerminalOption.SCROLLBACK_MAX_BYTES, c_size_t(rows * (self.cols + 12) * 8))

    def _between(self, start: lib.Point, end: lib.Point, unwrap: bool) -> str:
        lib.grid_ref(self._terminal, start, self._start)
        lib.grid_ref(self._terminal, end, self._end)
        self._format.unwrap = unwrap
        return lib.filled(lib.format_selection, self._terminal, self._format)

    def _get(self, data: TerminalData) -> int:
        self._number.value = 0  # narrower integers fill its low end
        lib.terminal_get(self._terminal, data, byref(self._number))
        return self._number.value

    def _set(self, option: TerminalOption, value: Any) -> None:
        lib.terminal_set(self._terminal, option, byref(value))

    def _take_answers(self) -> bytes:
        answers = b"".join(self._answers)
        self._answers.clear()
        return answers

    def _answer(self, _terminal: int, _user: int, data: int, length: int) -> None:
        self._answers.append(string_at(data, length))

    def _report_size(self, _terminal: int, _user: int, size: Any) -> bool:
        size[0] = lib.SizeReportSize(self.rows, self.cols, *CELL_PIXELS)
        return True

    def _report_scheme(self, _terminal: int, _user: int, scheme: Any) -> bool:
        scheme[0] = 0 if self._light else 1
        return True
