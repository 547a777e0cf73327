"""How soon to act on output: at once for a person who is typing, and seldom for a stream that nobody watches."""

import sys
from math import inf

FLOOD = 1 << 16  # bytes
TRICKLE = 3072 if sys.platform == "linux" else 512  # bytes that can wait in a PTY without holding up the program
AFTER_INPUT = 0.5  # for this long, and short of a flood, every read is judged and painted
SETTLE = 0.008  # otherwise output is judged this long after it began,
STREAK = 4  # until it has gone on for this many judgements,
STEADY = 0.08  # and then this often,
STREAMING = 0.2  # or this often once there is more of it than a spinner makes,
LONG_STREAK = 12  # and half as often after this many judgements
SPINNER = 3000  # bytes a second
FRAME = 1 / 60
FLOOD_FRAME = 1 / 20  # for output that scrolls by too fast to read
LONGEST_FRAME = 0.5  # a synchronized frame that takes longer is treated as finished


class Pace:
    """All times are monotonic."""

    def __init__(self) -> None:
        self.interactive = False  # the last output followed input closely, and has not been judged
        self._input_at = self._judged_at = self._painted_at = -inf
        self._frame_began = inf
        self._since_input = self._unpainted = self._unjudged = self._streak = 0
        self._rate, self._frame = 0.0, FRAME

    def saw_input(self, now: float) -> None:
        self._input_at, self._since_input = now, 0

    def saw_output(self, now: float, size: int, in_frame: bool) -> None:
        self._frame_began = min(now, self._frame_began) if in_frame else inf
        self._since_input += size
        self._unjudged += size
        self._unpainted += size
        self.interactive = now - self._input_at < AFTER_INPUT and self._since_input < FLOOD
        if self.interactive or now - self._judged_at > 3 * STREAMING:
            self.hurry()

    def hurry(self) -> None:
        self._streak = 0

    def judged(self, now: float) -> None:
        self._rate = self._unjudged / max(now - self._judged_at, SETTLE)
        self._judged_at, self._unjudged, self.interactive = now, 0, False
        self._streak += 1

    def painted(self, now: float) -> None:
        self._frame = FLOOD_FRAME if self._unpainted >= FLOOD else FRAME
        self._painted_at, self._unpainted = now, 0

    @property
    def steady(self) -> bool:
        return self._streak >= STREAK

    def may_rest(self, size: int) -> bool:
        """Whether output can stay in the PTY until the next judgement, which saves a wake-up a line."""
        return self.steady and size < TRICKLE and self._frame_began == inf

    def until_judging(self) -> float:
        if not self.steady:
            return SETTLE
        pause = STREAMING if self._rate > SPINNER else STEADY
        return 2 * pause if self._streak >= LONG_STREAK else pause

    def until_painting(self, now: float) -> float:
        if now - self._painted_at > self._frame or self._painted_at < self._input_at:
            return 0
        return 0.001 if self.interactive else self._frame

    def until_frame_ends(self, now: float) -> float:
        """The longest that is still worth waiting for the end of a synchronized frame."""
        return 0 if self._frame_began == inf else max(0, self._frame_began + LONGEST_FRAME - now)
