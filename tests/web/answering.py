"""Answering a question, or acting on a row. Their buttons ignore a tap just after they have moved."""

from support import eventually
from web.browsing import button

WATCH = """() => addEventListener("click", ({ target, isTrusted }) => {
    if (isTrusted) window.taken = !!target.closest("button") && !target.closest("[aria-disabled]");
}, true)"""


def answer(within, name):
    """Tap the button, and tap it again if it moved just then, as a person would."""
    control = button(within, name)
    control.page.evaluate(WATCH)

    def taken():
        control.page.evaluate("window.taken = false")
        control.tap()
        return control.page.evaluate("window.taken")

    eventually(taken, f"{name} to take a tap")
