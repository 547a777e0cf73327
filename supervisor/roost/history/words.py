"""Text as the search index knows it: without accents or case, and with each character of an unspaced script a word."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

from roost.errors import Invalid

MOST_TERMS = 32
LONGEST_QUERY = 1000  # characters
BEFORE, SNIPPET = 50, 200  # characters

ACCENTS = re.compile("[\u0300-\u036f\u00ad\u200b-\u200d\ufe0f]")  # and what is invisible
STROKED = {"ø": "o", "ł": "l", "đ": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe"}  # these do not decompose
# Thai and Lao, Burmese, Khmer, kana, Han and Hangul
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3\U00020000-\U0003ffff"
_STROKED, _UNSPACED = re.compile(f"[{''.join(STROKED)}]"), re.compile(f"[{UNSPACED}]+")


class Term(NamedTuple):
    """One word of a query, or several that punctuation or quotes hold together."""

    tokens: tuple[str, ...]
    prefix: bool

    @property
    def phrase(self) -> str:
        return " ".join(self.tokens)

    @property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(r"[\W_]*".join(map(re.escape, self.tokens)))


def folded(text: str) -> str:
    if text.isascii():
        return text.lower()
    bare = ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", _STROKED.sub(lambda found: STROKED[found[0]], bare))


def indexed(text: str) -> str:
    return text if text.isascii() else _UNSPACED.sub(lambda found: f" {' '.join(found[0])} ", folded(text))


def terms(query: str) -> list[Term]:
    """Punctuation means nothing, but for double quotes around a phrase and a `*` at the end of a word."""
    if not query.strip() or len(query) > LONGEST_QUERY:
        raise Invalid(f"Give words to search for, in at most {LONGEST_QUERY} characters.")
    found = (Term(_tokens(word), word.endswith("*")) for word in re.findall(r'"[^"]+"|\S+', query))
    distinct = list(dict.fromkeys(term for term in found if term.tokens))
    if len(distinct) > MOST_TERMS:
        raise Invalid(f"Give at most {MOST_TERMS} words to search for.")
    return distinct


def places(text: str, wanted: Sequence[Term]) -> list[int]:
    """For each term that `text` has, where it first stands in the folded text."""
    plain = folded(text)
    firsts = (
        next((found.start() for found in term.pattern.finditer(plain) if _is_whole(found, term)), None)
        for term in wanted
    )
    return [first for first in firsts if first is not None]


def snippet(text: str, place: int) -> str:
    """One line around a place in the folded text."""
    start = max(0, bisect_left(range(len(text)), place, key=lambda end: len(folded(text[:end]))) - BEFORE)
    if start and (gap := re.search(r"\s", text[start : start + BEFORE])):
        start += gap.end()
    before, after = "…" if start else "", "…" if start + SNIPPET < len(text) else ""
    return before + " ".join(text[start : start + SNIPPET].split()) + after


def _tokens(word: str) -> tuple[str, ...]:
    spaced = (each if unicodedata.category(each)[0] in "LNM" else " " for each in indexed(word).lower())
    return tuple("".join(spaced).split())


def _is_whole(found: re.Match[str], term: Term) -> bool:
    def joined(at: int) -> bool:
        pair = found.string[at - 1 : at + 1] if at else ""
        return len(pair) == 2 and pair.isalnum() and not _UNSPACED.search(pair)

    return not joined(found.start()) and (term.prefix or not joined(found.end()))
