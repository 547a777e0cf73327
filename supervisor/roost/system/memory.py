"""Giving freed memory back to the system."""

import ctypes

_trim = getattr(ctypes.CDLL(None), "malloc_trim", None)  # glibc's, which otherwise keeps the free pages within its heap


def give_back() -> None:
    if _trim:
        _trim(0)
