"""The Screen view in Chromium, on the real claude and codex."""

import pytest
from playwright.sync_api import expect

from roost.verify.stage import Stage
from support import Roost, eventually
from web.browsing import button

pytestmark = pytest.mark.contract


@pytest.fixture(scope="module")
def shared(real):
    with Stage({name: real(name) for name in ("claude", "codex")}) as stage:
        yield Roost(stage)


def rows(text):
    return [row.rstrip() for row in text.rstrip().split("\n")]


@pytest.mark.parametrize("vendor", ["claude", "codex"])
def test_a_prompt_is_typed_and_corrected_on_the_screen_of(vendor, roost, paired):
    roost.new("api", vendor)
    page = paired("agents/api/screen")
    terminal = page.locator(".terminal")

    def matches():
        shown = "\n".join(terminal.locator("> div > div").all_text_contents())
        return rows(shown) == rows(roost.client.screen("api")["text"])

    page.get_by_label("Text to type").fill("[[say:pog]]")
    button(page, "Type").tap()
    expect(terminal).to_contain_text("[[say:pog]]")
    for _ in range(3):
        button(page, "Left").tap()
    page.keyboard.press("n")
    expect(terminal.locator("div > div", has_text="[[say:pong]]")).to_be_in_viewport()
    expect(terminal.locator("[style*='background-color'], .cursor").filter(has_text="g").last).to_have_text("g")
    button(page, "Enter").tap()
    eventually(lambda: [turn["reply"] for turn in roost.client.turns("api")] == ["pong"], "its turn")
    eventually(matches, "the page to show the very screen")
    assert page.evaluate("document.documentElement.scrollWidth") == 390
