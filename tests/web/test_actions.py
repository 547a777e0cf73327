"""Acting from the page when taps come twice, replies are lost and things change meanwhile. On the real goose."""

import re

import psutil
from playwright.sync_api import expect

from limits.queues import held, queue, replies
from roost.verify.model import say
from support import eventually
from web.answering import answer
from web.browsing import DESK, button


def make_ask(roost, command):
    prompt = roost.client.send("api", f"[[run:{command}]] [[say:ran]]")
    roost.wait("api", "awaiting_input")
    return prompt


def second_tab(page, view):
    tab = page.context.new_page()
    tab.goto(f"{page.url.partition('#')[0]}#/{view}")
    return tab


def double_tap(row, name):
    """The second tap comes down on the same spot once the first has had its effect. Nothing may have moved."""
    control = button(row, name)
    expect(control).to_be_enabled()
    spot, before = control.bounding_box(), row.bounding_box()
    again = """([x, y]) => new MutationObserver((_, observer) => {
        if (!document.querySelector(".outcome")) return;
        observer.disconnect();
        document.elementFromPoint(x, y).click();
    }).observe(document.body, { childList: true, subtree: true })"""
    row.page.evaluate(again, [spot["x"] + spot["width"] / 2, spot["y"] + spot["height"] / 2])
    answer(row, name)
    expect(row.locator(".outcome")).to_be_visible()
    assert row.bounding_box() == before


def test_of_two_answers_the_late_one_is_told_who_answered_and_always_can_be_revoked(roost, paired):
    roost.new()
    prompt, first = make_ask(roost, "touch x"), paired()
    second, device = second_tab(first, "agents/api"), roost.client.devices()[0]["name"]
    answer(second, "Deny with a reason…")
    second.get_by_label("What the agent is told").fill("Not that.")
    answer(first, "Always allow…")
    assert roost.client.pane("api")["ask"]
    button(first.get_by_role("dialog"), "Always allow").tap()
    assert roost.turn_of(prompt)["reply"] == "ran"
    button(second.get_by_role("dialog"), "Deny").tap()
    told = f"That question was always allowed on the device {device}. Your answer did not count."
    expect(second.get_by_role("status")).to_contain_text(told)

    assert roost.ask("api", "[[run:touch x]] [[say:unasked]]")["reply"] == "unasked"
    second.get_by_text("Always allowed", exact=True).tap()
    answer(second.locator(".allowed"), "Revoke")
    expect(second.locator(".allowed")).to_contain_text("It will ask again.")
    make_ask(roost, "touch x")
    expect(button(second, "Approve")).to_be_visible()
    second.evaluate(
        """() => new MutationObserver(() => window.said += document.body.innerText)
        .observe(document.body, {childList: true, subtree: true})"""
    )
    roost.client.deny("api")
    eventually(lambda: "Denied in the workspace or by a command." in second.evaluate("window.said ?? ''"))


def test_a_double_tap_acts_once_and_can_be_taken_back(roost, paired):
    roost.new()
    make_ask(roost, "touch x")
    one, two = (roost.client.send("api", say(word)) for word in ("one", "two"))
    page = paired("agents/api")
    row = page.locator(".pending").first
    double_tap(row, "Cancel")
    expect(row).to_contain_text("Cancelled.")
    assert [each["id"] for each in roost.client.queue("api")] == [two["id"]]
    answer(row, "Send again")
    eventually(lambda: len(roost.client.queue("api")) == 2)
    page.goto(page.url.partition("#")[0] + "#/agents")
    roost.client.approve("api")
    assert [roost.turn_of(each)["reply"] for each in (one, two)] == ["one", "two"]

    roost.new("other")
    roost.ask("other", say("First of all. " + "And so on. " * 200 + "\n\nShall I delete the table?"))
    page.get_by_role("link", name="inbox").tap()
    card, other = (page.get_by_role("article", name=name) for name in ("api", "other"))
    expect(other).to_contain_text("Shall I delete the table?")
    expect(other.get_by_role("link", name="Reply")).to_be_visible()
    expect(card).to_contain_text("two")
    double_tap(card, "Dismiss")
    assert [pane["unseen"] for pane in roost.client.panes()] == [None, "completed"]
    answer(card, "Undo")
    expect(button(card, "Dismiss")).to_be_visible()
    assert roost.client.pane("api")["unseen"] == "completed"


def test_a_stale_card_dismisses_no_newer_failure(roost, paired):
    roost.new()
    roost.ask("api", say("fine"))
    page, on_its_way = paired(service_workers="block"), []
    page.route("**/seen", lambda route: on_its_way.append(route))
    answer(page, "Dismiss")
    eventually(lambda: page.evaluate("true") and on_its_way)
    roost.ask("api", "[[fail:401]]")
    on_its_way[0].continue_()
    expect(page.get_by_role("status")).to_contain_text("api has changed since it was shown")
    expect(page.get_by_role("article", name="api")).to_have_attribute("data-mark", "failed")
    assert roost.client.pane("api")["unseen"] == "failed"


def test_a_start_whose_reply_is_lost_starts_one_agent(roost, paired):
    def lose_the_reply(route):
        if route.request.method != "POST":
            return route.continue_()
        route.fetch()
        return route.abort()

    def start():
        page.get_by_role("combobox", name="Agent", exact=True).select_option("goose")
        page.get_by_label("First prompt").fill(say("once"))
        button(page, "Start").tap()

    roost.new("cat", "shell", args=["cat"])
    page = paired("start", service_workers="block")
    page.route("**/v1/panes", lose_the_reply)
    start()
    expect(page.get_by_role("status")).to_contain_text("cannot be reached")
    page.unroute_all(behavior="wait")
    page.reload()
    start()
    expect(page.locator(".turn .markdown")).to_have_text("once")
    assert [pane["name"] for pane in roost.client.panes()] == ["cat", "goose"]


def test_what_is_written_stays_with_its_agent(roost, paired):
    def write(name, text):
        page.route("**/prompts", lambda route: route.abort() if route.request.method == "POST" else route.continue_())
        page.get_by_label(f"Message to {name}").fill(text)
        button(page, "Send").tap()
        page.get_by_label(f"Message to {name}").fill("half a thought")

    roost.new("api", "shell", args=["cat"])
    page = paired("agents/api/", service_workers="block")
    write("api", "for the first")
    roost.client.rename("api", "old")
    roost.new("api", "shell", args=["cat"])
    expect(page.get_by_label("Message to old")).to_have_value("half a thought")
    page.unroute_all(behavior="wait")
    expect(page.locator(".pending")).to_have_count(0)
    roost.shows("old", "for the first")

    tab = second_tab(page, "agents/old/")
    tab.get_by_label("Message to old").fill("a whole thought")
    expect(page.get_by_label("Message to old")).to_have_value("a whole thought")
    tab.close()
    write("old", "never sent")
    roost.client.remove("old")
    roost.client.rename("api", "old")
    page.unroute_all(behavior="wait")
    page.goto(page.url.partition("#")[0] + "#/agents/old/")
    page.reload()
    expect(page.get_by_label("Message to old")).to_have_value("")
    page.goto(page.url.partition("#")[0] + "#/inbox")
    kept = page.get_by_role("article", name="Written for old")
    expect(kept.locator(".said")).to_have_text(["never sent", "half a thought"])
    answer(kept.first, "Discard")
    page.reload()
    expect(kept.locator(".said")).to_have_text(["half a thought"])
    assert roost.client.screen("old")["text"].strip() == ""


def test_the_budget_that_is_raised_is_the_one_that_is_spent(roost, paired):
    roost.new(team="t", budget={"tokens": 10**6})
    roost.client.set_team_budget("t", {"tokens": 1000})
    queue(roost, "api", say("one"), say("two"))
    held(roost, "api", "budget")
    assert "roost budget @t AMOUNT" in roost.run("show", "api").stdout
    page = paired()
    answer(page, "Raise the budget…")
    dialog = page.get_by_role("dialog", name="A new budget for the team t")
    expect(dialog.get_by_label("Tokens")).to_have_value("2000")
    dialog.get_by_label("Tokens").fill("")
    dialog.get_by_label("Dollars").fill("5")
    button(dialog, "Set").tap()
    eventually(lambda: replies(roost, "api")[-1] == "two")
    assert roost.client.pane("api")["budget"] == {"tokens": 10**6}


def test_a_pane_that_was_handed_off_leads_to_its_work_and_offers_no_second_try(roost, paired):
    roost.new()
    roost.ask("api", "[[fail:401]]")
    page = paired("agents/api")
    expect(button(page, "Send again")).to_be_visible()
    successor = roost.json("handoff", "api", "goose")["name"]
    expect(page.locator(".flow").get_by_role("link", name=successor)).to_be_visible()
    expect(button(page, "Send again")).to_have_count(0)


def test_every_hold_has_buttons_and_no_command(roost, paired):
    def shown(text):
        expect(page.locator("main")).to_contain_text(text)
        expect(page.locator("main")).not_to_contain_text(re.compile(r"`|roost (queue|budget|resume)"))

    roost.new(on_fail="hold")
    queue(roost, "api", "[[fail:401]]", say("later"))
    failed = held(roost, "api", "failure")["failed_prompt"]["id"]
    assert f"`roost queue api --retry {failed}`, or `roost queue api --go`" in roost.run("show", "api").stdout
    page = paired("agents/api")
    shown("A turn failed.")
    desk = paired("inbox", DESK)
    desk.wait_for_timeout(900)
    answer(page, "Send again")
    expect(page.locator(".turn .notice.bad")).to_have_count(2)
    answer(page, "Go on")
    eventually(lambda: replies(roost, "api") == ["failed", "failed", "later"])

    page.goto(page.url.partition("#")[0] + "#/inbox")
    roost.client.set_budget("api", {"tokens": 1})
    roost.client.send("api", say("afforded"))
    assert "roost budget api" in eventually(lambda: held(roost, "api", "budget") and roost.run("ls").stdout)
    shown("budget")
    answer(page, "Raise the budget…")
    page.get_by_label("Tokens").fill("100000000")
    button(page.get_by_role("dialog"), "Set").tap()
    shown("afforded")

    page.goto(page.url.partition("#")[0] + "#/agents/api")
    agent = psutil.Process(roost.wait("api", "done")["pid"])
    agent.suspend()
    before = roost.client.latest_event()
    roost.client.send("api", say("doubted"))
    eventually(lambda: any(event["kind"] == "prompt.typing" for event in roost.client.events(before)))
    agent.kill()
    expect(page.locator(".pending")).to_contain_text("It may not have arrived")
    page.get_by_label("Message to api").fill(say("back"))
    button(page, "Send").tap()
    shown("Not sent. api has exited.")
    button(page, "Resume").tap()
    page.goto(page.url.partition("#")[0] + "#/inbox")
    shown("This may not have arrived")
    answer(page, "Send again")
    eventually(lambda: replies(roost, "api")[-1] == "doubted")
