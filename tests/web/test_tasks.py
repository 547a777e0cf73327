"""The board in Chromium, on the real goose."""

from playwright.sync_api import expect

from backlog.shop import Shop
from repositories import running
from web.browsing import button


def confirm(page, verb):
    button(page.get_by_role("dialog"), verb).click()


def test_a_task_is_added_retried_landed_and_dropped(roost, paired):
    shop = Shop(roost, "goose")
    shop.add("idle", "true")
    shop.start()
    page = paired()
    idle = page.get_by_role("article", name="idle")
    expect(idle).to_have_attribute("data-mark", "stuck")
    idle.get_by_role("link", name="Open").tap()
    expect(page.locator(".flow .notice")).to_have_text("Its task is stuck. Its agent's last attempt changed nothing.")
    page.get_by_role("link", name="See the task").tap()
    button(idle, "Retry").tap()
    page.get_by_label("A note for its agent").fill(running("echo pie > pie"))
    confirm(page, "Retry")
    expect(idle).to_have_attribute("data-mark", "ready")
    idle.get_by_role("link", name="Review and land").tap()
    expect(page.locator(".line.added")).to_have_text(["pie"])
    button(page, "Land").tap()
    confirm(page, "Land")
    page.goto(page.url.partition("#")[0] + "#/tasks")
    expect(idle).to_have_attribute("data-mark", "done")
    assert shop.subjects() == ["Do idle"]

    button(page, "Add").tap()
    page.get_by_role("dialog").get_by_role("textbox").fill(f"Add <b>tea</b>\n{running('touch tea')}")
    confirm(page, "Add")
    tea = page.locator("article", has=page.get_by_role("link", name="Add <b>tea</b>"))
    expect(tea).to_have_attribute("data-mark", "ready")
    button(tea, "Drop").tap()
    confirm(page, "Drop")
    expect(tea).to_have_attribute("data-mark", "dropped")

    shop.start(budget={"tokens": 100})
    shop.add("dear", "touch dear")
    shop.at_rest()
    dear = page.get_by_role("article", name="dear")
    button(dear, "Raise the backlog's budget…").tap()
    expect(page.get_by_label("Tokens")).to_have_value("200")
    page.get_by_label("Tokens").fill("1000000")
    confirm(page, "Set")
    expect(dear).to_have_attribute("data-mark", "ready")

    shop.commit("broken-base", "true\n")
    shop.add("late", "true")
    expect(page.get_by_role("article", name="late")).to_contain_text("Mend that and start the backlog again")
    expect(page).to_have_title("(2) tasks · roost")  # one of the two has no pane
    idle.get_by_role("link", name="Do idle").tap()
    expect(page.locator(".line.added")).to_have_text(["pie"])
