"""The page in Chromium, on the real goose."""

import re
from contextlib import closing
from pathlib import Path

import pytest
from playwright.sync_api import expect

from machines.sshd import Sshd
from repositories import Repository, running
from roost.errors import Changed
from roost.records.database import Database
from roost.records.rows import Turn
from roost.sandbox.engine import PYTHON
from roost.verify.model.script import say
from roost.verify.stage import Stage
from support import Roost, eventually
from web.answering import answer
from web.browsing import DESK, PHONE, button


def make_ask(roost, name, command):
    prompt = roost.client.send(name, f"[[run:{command}]] [[say:ran]]")
    roost.wait(name, "awaiting_input")
    return prompt


def write(page, text):
    page.get_by_label("Message to api").fill(text)
    button(page, "Send").click()


def tap_as_one_goes(page, going, staying, answer_elsewhere):
    """Tap one question's button at the very moment at which another question leaves the page."""
    expect(page.locator(".answers")).to_have_count(2)
    expect(page.locator(".answers[aria-disabled]")).to_have_count(0)
    watch = """([going, staying]) => { window.tap = null; new MutationObserver((_, observer) => {
        if (document.querySelector(`[aria-label=${going}] .answers`)) return;
        observer.disconnect();
        const approve = document.querySelector(`[aria-label=${staying}] .primary`);
        approve.click();
        window.tap = approve.ariaBusy ? "taken" : "ignored";
    }).observe(document.querySelector("main"), { childList: true, subtree: true }) }"""
    page.evaluate(watch, [going, staying])
    answer_elsewhere()
    return eventually(lambda: page.evaluate("window.tap"))


def test_pairing_by_a_pasted_link_and_being_revoked(roost, visit):
    roost.new("cat", "shell", args=["cat"])
    site = roost.client.web()
    page = visit(site["pair_url"][:-1])
    expect(page.get_by_role("alert")).to_contain_text("not a whole pairing link")
    page.get_by_label("Pairing link").fill(f"{site['pair_url']}.")
    button(page, "Pair").click()
    expect(page.get_by_text("Nothing needs you")).to_be_visible()
    page.goto(site["pair_url"])
    expect(page.get_by_role("status")).to_contain_text("has been used, or has expired. This device stays paired")
    page.get_by_role("link", name="agents", exact=True).click()
    expect(page.locator("main")).to_contain_text("cat")
    roost.client.revoke(roost.client.devices()[0]["name"])
    expect(page.get_by_role("alert")).to_have_text("This device is no longer paired.")
    assert page.evaluate("localStorage.length") == 0


def test_pairing_outlasts_a_lost_reply_and_a_used_link_tells_a_revoked_device_why(roost, visit):
    site = roost.client.web()
    page = visit(site["url"] + "/#/", service_workers="block")
    page.route("**/web/pair", lambda route: route.fetch() and route.abort())
    page.goto(f"{site['pair_url']}.")
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached. Trying again")
    page.unroute_all(behavior="wait")
    page.reload()
    expect(page.get_by_text("Nothing needs you")).to_be_visible()
    (device,) = roost.client.devices()

    page.goto(f"{site['url']}/icon.svg")
    roost.client.revoke(device["name"])
    page.goto(site["pair_url"])
    expect(page.get_by_role("alert")).to_contain_text("no longer paired. That link has been used")


def test_the_inbox_has_the_oldest_first_and_a_tap_never_lands_on_the_next(roost, paired):
    roost.new("newer"), roost.new("older")
    make_ask(roost, "older", "touch older")
    asked = make_ask(roost, "newer", "touch newer")
    page = paired()
    expect(page.locator("article h2")).to_have_text(["older", "newer"])
    expect(page).to_have_title(re.compile(r"\(2\)"))
    expect(page.get_by_role("article", name="older")).to_contain_text("touch older")

    assert tap_as_one_goes(page, "older", "newer", lambda: roost.client.remove("older")) == "ignored"

    answer(page, "Approve")
    assert roost.turn_of(asked)["reply"] == "ran"
    assert (roost.project / "newer").exists() and not (roost.project / "older").exists()
    finished = page.get_by_role("article", name="newer")
    expect(finished).to_contain_text("ran")
    answer(finished, "Dismiss")
    expect(page.get_by_text("Nothing needs you")).to_be_visible()


@pytest.mark.parametrize(
    ("height", "scrolled", "tap"), [(900, False, "taken"), (300, False, "taken"), (300, True, "ignored")]
)
def test_a_card_that_goes_from_below_holds_up_a_tap_only_if_the_page_scrolls_back(roost, paired, height, scrolled, tap):
    roost.new("above"), roost.new("below")
    make_ask(roost, "above", "touch above")
    make_ask(roost, "below", "touch below")
    page = paired(screen=PHONE | {"viewport": {"width": 390, "height": height}})
    expect(page.locator("article h2")).to_have_text(["above", "below"])
    if scrolled:
        page.evaluate("scrollTo(0, document.documentElement.scrollHeight)")
    assert tap_as_one_goes(page, "below", "above", lambda: roost.client.remove("below")) == tap


def test_an_answer_that_comes_late_is_not_given_to_the_next_question(roost, paired):
    roost.new()
    first = make_ask(roost, "api", "touch first")
    page, held = paired(service_workers="block"), []
    page.route("**/answer", lambda route: held.append(route))
    with page.expect_request("**/answer"):
        answer(page, "Approve")
    roost.client.deny("api")
    roost.turn_of(first)
    make_ask(roost, "api", "touch second")
    with page.expect_response("**/answer") as late:
        held[0].continue_()
    assert late.value.status == 409
    expect(page.get_by_role("article")).to_contain_text("touch second")
    assert roost.client.pane("api")["state"] == "awaiting_input"


def test_a_conversation(roost, paired):
    roost.new()
    page = paired("agents/api")
    page.get_by_label("Message to api").fill("half a thought")
    page.reload()
    expect(page.get_by_label("Message to api")).to_have_value("half a thought")

    write(page, say("**Bold** <img src=x> [go](javascript:alert(1)) ![far](https://example.com/x.png)"))
    reply = page.locator(".turn .markdown")
    expect(reply.locator("strong")).to_have_text("Bold")
    expect(reply).to_contain_text("<img src=x> [go](javascript:alert(1))")
    expect(reply.get_by_role("link")).to_have_text(["far"])
    assert reply.locator("img").count() == 0

    write(page, "[[run:touch never]]")
    expect(button(page, "Approve")).to_be_visible()
    write(page, "yes")  # a prompt, and no answer
    expect(page.locator(".pending")).to_contain_text(f"Queued. {eventually(lambda: roost.client.pane('api')['held'])}")
    answer(page, "Cancel")
    expect(page.locator(".pending")).to_contain_text("Cancelled.")
    answer(page, "Deny")
    roost.wait("api", "idle")
    assert not (roost.project / "never").exists()

    write(page, "[[slow:100]] [[say:a long reply]]")
    expect(page.locator(".turn")).to_have_count(3)
    button(page, "Interrupt").tap()
    expect(page.locator(".turn").last).to_contain_text("interrupted")
    button(page, "Stop").tap()
    button(page.get_by_role("dialog"), "Stop").tap()
    button(page, "Resume").tap()
    expect(page.locator(".title")).to_contain_text("idle")


def test_a_long_conversation_opens_at_its_end_and_pages_back(roost, paired):
    pane = roost.new("api", "shell", args=["cat"])["id"]
    with closing(Database(roost.paths.database)) as db, db.transaction():
        for number in range(45):
            db.insert(Turn(pane=pane, session="s", key=str(number), prompt=str(number), started_at=number))
    page = paired("agents/api/")
    expect(page.locator(".said")).to_have_text([str(number) for number in range(15, 45)])
    expect(page.locator(".said").last).to_be_in_viewport()
    button(page, "Show earlier turns").tap()
    expect(page.locator(".said")).to_have_text([str(number) for number in range(45)])
    expect(page.get_by_text("15", exact=True)).to_be_in_viewport()


def test_a_prompt_on_a_bad_connection_arrives_once(roost, paired):
    roost.new()
    page = paired("agents/api", service_workers="block")

    def lose_the_reply(route):
        if route.request.method != "POST":
            return route.continue_()
        route.fetch()
        return route.abort()

    page.route("**/prompts", lose_the_reply)
    write(page, "[[say:once]]")
    expect(page.locator(".turn .markdown")).to_have_text("once")
    page.reload()
    expect(page.locator(".pending")).to_contain_text("Sending")
    page.unroute_all(behavior="wait")
    expect(page.locator(".pending")).to_have_count(0)
    assert roost.ask("api", "[[say:next]]")["reply"] == "next"
    assert [turn["reply"] for turn in roost.client.turns("api")] == ["once", "next"]


def kept_files(page):
    """When the fetch of each of the page's files began and ended, once all are kept for use offline."""
    copies = r"""async () => {
        const fetched = performance.getEntriesByType("resource").filter(({ name }) => /\.(js|css)$/.test(name));
        const kept = await Promise.all(fetched.map(({ name }) => caches.match(name, { ignoreVary: true })));
        const last = new Map(fetched.map((entry) => [entry.name, [entry.startTime, entry.responseEnd]]));
        return navigator.serviceWorker.controller && kept.every(Boolean) && [...last.values()];
    }"""
    return eventually(lambda: page.evaluate(copies), "the page's files to be kept")


def test_keeping_its_files_leaves_connections_free_for_questions(paired):
    spans = kept_files(paired("inbox"))
    at_once = max(sum(start <= moment < end for start, end in spans) for moment, _ in spans)
    assert 1 <= at_once <= 2  # the browser's clock is coarse, so neighbours may seem to overlap


def test_it_says_when_it_is_offline_and_catches_up(roost, paired):
    page = paired("agents")
    kept_files(page)
    roost.kill_daemon()
    expect(page.get_by_role("alert")).to_contain_text("Offline")
    page.reload()
    expect(page.get_by_role("alert")).to_contain_text("Offline")
    roost.new("meanwhile", "shell", args=["cat"])
    expect(page.locator("main")).to_contain_text("meanwhile")
    expect(page.get_by_role("alert")).to_have_count(0)
    page.context.set_offline(True)
    page.get_by_role("link", name="usage").tap()
    expect(page.get_by_text("That did not load")).to_be_visible()
    page.go_back()
    expect(page.get_by_role("alert")).to_contain_text("Offline")
    roost.client.rename("meanwhile", "later")
    page.context.set_offline(False)
    expect(page.locator("main")).to_contain_text("later")


def test_views_that_were_opened_offline_fill_in_and_so_does_markdown(roost, paired):
    roost.new()
    roost.ask("api", say("**Heron**"))
    page = paired()
    kept_files(page)
    filled = {"usage": "By vendor", "usage/report": "Heron", "search?q=heron": "Heron", "start": "First prompt"}
    for view, text in (filled | {"tasks": "No tasks", "agents/api/": "Heron"}).items():
        page.context.set_offline(True)
        page.evaluate("view => location.assign(`#/${view}`)", view)
        expect(page.get_by_text("That did not load")).to_be_visible()
        page.context.set_offline(False)
        expect(page.locator("main")).to_contain_text(text)
        expect(page.get_by_text("That did not load")).to_have_count(0)

    page.goto(f"{page.url.partition('#')[0]}#/device")  # or it would see the next turn, which would get no card
    page = paired("agents", service_workers="block")
    roost.ask("api", say("**Egret**"))
    expect(page.locator("a.row")).to_contain_text("done")
    for path in ("**/turns?*", "**/markdown"):
        page.route(path, lambda route: route.abort(), times=1)
    page.get_by_role("link", name="inbox").tap()
    expect(page.locator("article .markdown strong")).to_have_text("Egret")


def test_the_screen_takes_keys_and_keeps_its_size(roost, paired):
    script = r"""read word; printf '\033[1;31m<b>%s</b> ' "$word"; stty size; cat"""
    roost.new("sh", "shell", args=["sh", "-c", script], size=[111, 33])
    page = paired("agents/sh")
    page.get_by_label("Text to type").fill("Enterx")
    button(page, "Type").tap()
    button(page, "Backspace").tap()
    button(page, "Enter").tap()
    expect(page.locator(".terminal .bold")).to_have_text("<b>Enter</b> 33 111")
    button(page, "Ctrl+C").tap()
    expect(button(page, "Resume")).to_be_visible()
    expect(button(page, "Ctrl+C")).to_be_hidden()


def test_starting_an_agent_by_keyboard_and_going_back(roost, paired):
    roost.new("cat", "shell", args=["cat"])
    page = paired("agents", DESK)
    page.keyboard.press("n")
    page.get_by_role("combobox", name="Agent", exact=True).select_option("goose")
    page.get_by_label("First prompt").fill("[[say:hello]]")
    page.get_by_label("Name").fill("cat")
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_contain_text("already named cat")
    page.get_by_label("Name").fill("api")
    page.keyboard.press("Enter")
    expect(page.locator(".turn .markdown")).to_have_text("hello")
    page.get_by_label("Message to api").fill("[[say:again]]")
    page.keyboard.press("Enter")
    expect(page.locator(".turn .markdown")).to_have_text(["hello", "again"])
    roost.client.rename("api", "renamed")
    expect(page.get_by_role("heading", level=1)).to_have_text("renamed")
    page.go_back()
    expect(page.get_by_role("heading", level=1)).to_have_text("Agents")


@pytest.mark.parametrize("screen", [PHONE, DESK], ids=["phone", "desk"])
def test_every_view_fits_and_its_controls_are_labelled_and_large(roost, paired, screen):
    name = "a-long-name-" * 5
    roost.new(name)
    roost.ask(name, say("| a | b |\n|--|--|\n| " + "wide" * 50 + " | x |\n\n```\n" + "code" * 90 + "\n```"))
    make_ask(roost, name, "echo " + "x" * 100)
    page = paired(screen=screen)
    faults = """() => [...document.querySelectorAll("main :is(button, select, textarea, input, .button, .tabs a)")]
        .filter((control) => control.checkVisibility() && control.type !== "checkbox")
        .filter((each) => each.offsetHeight < 44 || !(each.ariaLabel || each.labels?.length || each.innerText))
        .map((control) => control.outerHTML)"""
    own = [f"agents/{name}/{view}" for view in ("", "screen", "review")]
    for view in ("inbox", "agents", *own, "start", "search?q=wide", "usage", "usage/report", "device", "agents/gone"):
        page.goto(f"{page.url.partition('#')[0]}#/{view}")
        expect(page.locator(".loading")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") == screen["viewport"]["width"], view
        assert page.evaluate(faults) == [], view


def test_a_read_only_device_is_offered_nothing_to_change(roost, paired):
    roost.new()
    make_ask(roost, "api", "touch x")
    page = paired("agents/api", read_only=True)
    expect(button(page, "Approve")).to_be_disabled()
    assert page.locator("textarea, button:enabled").count() == 0


def test_starting_an_agent_in_a_sandbox_and_refusing_a_host(roost, paired, sandbox):
    roost.new("cat", "shell", args=["cat"])
    page = paired("start")
    page.get_by_role("combobox", name="Agent", exact=True).select_option("goose")
    page.get_by_role("combobox", name="Sandbox").select_option("yes")
    fetch = f"""{PYTHON} -c 'import urllib.request as r; r.urlopen("http://other.test")'"""
    page.get_by_label("First prompt").fill(f"{running(fetch)} [[say:Tried.]]")
    button(page, "Start").tap()
    answer(page, "Approve")
    expect(page.get_by_text("Let it connect to other.test, port 80?")).to_be_visible()
    answer(page, "Deny")
    expect(page.locator(".turn .markdown")).to_have_text("Tried.")
    assert [(each["command"], each["decision"]) for each in roost.client.audit("goose")[1:]] == [
        ("connect to other.test:80", "deny")
    ]


@pytest.mark.linux("it needs a real CLI, and also sshd")
def test_a_pane_on_another_machine(roost, paired, real):
    with Stage({"goose": real("goose")}) as far, Sshd(far) as sshd:
        sshd.admit(roost.stage, "far")
        roost.json("machines", "add", "far")
        roost.new("cat", "shell", args=["cat"], machine="far", cwd=str(far.project))
        page = paired("start")
        page.get_by_role("combobox", name="Agent", exact=True).select_option("goose")
        page.get_by_label("First prompt").fill("[[run:touch there]] [[say:Made it.]]")
        button(page, "Start").tap()
        page.get_by_role("link", name="Screen", exact=True).tap()
        expect(page.locator(".terminal")).to_contain_text("touch there")
        page.get_by_role("link", name="Back to inbox").tap()
        card = page.get_by_role("article", name="far:goose")
        answer(card, "Approve")
        expect(card).to_contain_text("Made it.")
        assert (far.project / "there").exists()
        assert "Approved on the device" in roost.client.pane("far:goose")["answered"]["text"]
        with pytest.raises(Changed):
            roost.client.acting(shown="1.0").stop("far:goose")
        once = roost.client.acting(key="k")
        assert len({once.create("shell", machine="far")["id"] for _ in range(2)}) == 1

        shop = Repository(Roost(far), far.folder / "shop")
        shop.commit("a.txt", "one\n")
        tree = roost.new("work", "shell", args=["cat"], machine="far", cwd=str(shop.folder), worktree="work")["cwd"]
        Path(tree, "a.txt").write_text("two\n")
        page.goto(f"{page.url.partition('#')[0]}#/agents/far:work/review")
        expect(page.locator(".line.added")).to_have_text(["two"])
        button(page, "Land").tap()
        button(page.get_by_role("dialog"), "Land").tap()
        expect(page.get_by_text("Landed work on main")).to_be_visible()
        assert shop.git("show", "main:a.txt") == "two"

        page.goto(f"{page.url.partition('#')[0]}#/search?q=%22made+it%22")
        page.locator("a.row", has_text="far:goose").tap()
        expect(page.locator(".turn.found")).to_contain_text("Made it.")
        roost.client.remove("far:goose")
        page.go_back()
        page.locator("a.row[href*=stored]", has_text="on far").tap()
        expect(page.locator(".turn.found")).to_contain_text("Made it.")
        page.get_by_role("link", name="Resume…").tap()
        button(page, "Resume").tap()
        page.get_by_role("link", name="Back to search").tap()
        expect(page.locator("a.row", has_text="far:goose")).to_be_visible()
        page.get_by_role("link", name="inbox").tap()
        sshd.cut()
        expect(page.get_by_text("No word from far")).to_be_visible()
        roost.json("machines", "rm", "far")
