"""Failures and cut turns in the page's inbox, on the real goose."""

import psutil
from playwright.sync_api import expect

from limits.queues import queue
from roost.verify.model import say
from web.answering import answer


def test_the_inbox_shows_an_earlier_failure_and_brings_back_what_was_cut_off(roost, paired):
    pid = roost.new()["pid"]
    roost.turn_of(queue(roost, "api", "[[fail:401]]", say("fine"))[1])
    page = paired()
    card = page.get_by_role("article", name="api")
    expect(card).to_contain_text("An earlier turn failed.")
    expect(card).to_have_attribute("data-mark", "failed")
    _, later = queue(roost, "api", "[[slow:30]]", say("later"))
    roost.shows("api", "word1")
    psutil.Process(pid).parent().kill()
    expect(card).to_contain_text("Its host was killed")
    answer(page, "Resume")
    expect(card).to_contain_text("A turn was cut off.")
    answer(page, "Go on")
    assert roost.turn_of(later)["reply"] == "later"
