"""A pane that is stuck at an unknown screen, in Chromium."""

import pytest
from playwright.sync_api import expect

from roost.verify.stage import Stage
from support import TERMS, Roost, eventually
from web.browsing import button


@pytest.fixture(scope="module")
def shared(real):
    with Stage({"goose": real("goose")}) as stage:
        yield Roost(stage)


def test_the_inbox_shows_the_screen_and_leads_to_its_keys(roost, paired):
    roost.before_start("goose", TERMS)
    roost.client.create("goose", name="api", cwd=str(roost.project))
    prompt = roost.client.send("api", "[[say:at last]]")
    page = paired()
    eventually(lambda: roost.client.pane("api")["hold"], "the hold")
    expect(page.locator("article.card pre")).to_have_text("New <b>terms</b>\nAccept them?")
    page.get_by_role("link", name="Answer on its screen").tap()
    button(page, "Enter").tap()
    assert roost.turn_of(prompt)["reply"] == "at last"
