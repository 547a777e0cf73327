"""Search, the report, usage, the screen and a new agent in Chromium, on the real goose."""

import json
import re
import time

import pytest
from playwright.sync_api import expect

from repositories import Repository
from roost.errors import NotFound
from roost.panes.screen_stream import in_characters
from roost.verify.model.script import say
from support import eventually
from web.answering import answer
from web.browsing import DESK, button
from web.tls import behind_https


def go(page, view):
    page.evaluate("view => location.assign(`#/${view}`)", view)


def store(roost, session, cwd, *prompts):
    """A session that no pane has had, as the ACP client stores it."""
    now, usage = time.time(), {"totalTokens": 1000, "inputTokens": 900, "outputTokens": 100}
    records = [{"type": "session", "session": session, "cwd": str(cwd)}]
    for number, text in enumerate(prompts):
        records.append({"type": "prompt", "id": f"{session}-{number}", "text": text})
        records.append({"type": "end", "stop": "end_turn", "reply": "Noted.", "model": "gpt-4o", "usage": usage})
    file = roost.paths.state / "stores/acp" / f"{session}.jsonl"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("".join(json.dumps(record | {"at": now}) + "\n" for record in records))


def test_the_first_load_is_under_150_kb(roost, visit):
    page = visit(roost.client.web()["pair_url"], service_workers="block")
    expect(page.get_by_text("Nothing needs you")).to_be_visible()
    sizes = page.evaluate("""() => Object.fromEntries(
        performance.getEntries().filter((each) => each.decodedBodySize).map((each) => [each.name, each.decodedBodySize])
    )""")
    assert any(name.endswith("/main.js") for name in sizes)
    assert sum(sizes.values()) < 150_000  # before compression


def test_a_view_whose_code_could_not_be_fetched_fills_in(paired):
    page = paired(service_workers="block")
    page.context.set_offline(True)
    go(page, "search")
    expect(page.get_by_text("That did not load")).to_be_visible()
    page.context.set_offline(False)
    expect(page.get_by_label("Words to find")).to_be_focused()


def test_a_hit_opens_at_its_match_and_a_removed_agent_s_is_resumed(roost, paired):
    roost.new()
    for number in range(1, 40):
        last = roost.client.send("api", say("The **osprey** is here." if number == 5 else f"Reply {number}"))
    roost.turn_of(last)
    page = paired("search?q=osprey")
    page.locator("a.row").tap()
    found = page.locator(".turn strong", has_text="osprey")
    expect(found).to_be_in_viewport()
    expect(page.get_by_label("Message to api")).to_be_visible()

    later = page.locator(".markdown").get_by_text("Reply 20")
    later.scroll_into_view_if_needed()
    page.evaluate("() => new Promise(requestAnimationFrame)")  # a scroll's event comes with the next frame
    go(page, "agents/api/review")
    expect(later).to_have_count(0)
    page.go_back()
    expect(later).to_be_in_viewport()

    roost.client.remove("api")
    page.get_by_role("link", name="Back to search").tap()
    page.locator("a.row[href*=stored]").tap()
    expect(found).to_be_in_viewport()
    button(page, "Show later turns").tap()
    expect(page.locator(".turn")).to_have_count(39)
    page.get_by_role("link", name="Resume…").tap()
    page.get_by_label("First prompt").fill(say("Back."))
    button(page, "Resume").tap()
    expect(page.locator(".turn .markdown")).to_have_text("Back.")
    assert b"osprey" in roost.model.bodies[-1]
    assert roost.client.pane("goose")["cwd"] == str(roost.project)

    go(page, "search?q=osprey")  # the new pane has the session, but not that turn
    page.locator("a.row", has_text="osprey").tap()
    expect(found).to_be_in_viewport()
    expect(page.get_by_role("link", name="Open")).to_be_visible()


def test_a_transcript_is_what_export_prints_and_only_a_session_has_one(roost):
    store(roost, "told", roost.project, "one", "two")
    transcript = roost.client.transcript("acp", "told")
    assert transcript == roost.json("export", "acp", "told")
    assert [turn["prompt"] for turn in transcript["turns"]] == ["one", "two"]
    for session in ("", "*", "../acp/told", "a\0", "x" * 5000):
        with pytest.raises(NotFound):
            roost.client.transcript("acp", session)


def test_more_hits_going_back_namesakes_and_a_day_s_figure(roost, paired):
    folders = [roost.folder / owner / "api" for owner in ("ann", "bob")]
    for number in range(27):
        store(roost, f"many{number}", folders[number % 2], f"plover {number}")
    page = paired("search?q=plover")
    rows = page.locator("a.row")
    expect(rows).to_have_count(20)
    button(page, "Show more").tap()
    expect(rows).to_have_count(27)
    expect(button(page, "Show more")).to_have_count(0)
    expect(rows.filter(has_text="ann/api")).to_have_count(14)
    rows.last.tap()
    expect(page.locator(".turn.found")).to_contain_text("plover")
    page.go_back()
    expect(rows.nth(26)).to_be_in_viewport()

    for folder in folders:
        folder.mkdir(parents=True)
        roost.new(folder.parent.name, "shell", args=["cat"], cwd=str(folder))
    go(page, "agents")
    expect(page.locator("main h2")).to_have_text(["ann/api", "bob/api"])
    go(page, "usage")
    expect(page.locator(".bars").last).to_contain_text(re.compile("ann/api.*bob/api"))
    expect(page.locator(".day")).to_have_text(re.compile(r": [\d.]+k$"))
    page.locator(".columns li").first.tap()
    expect(page.locator(".day")).to_have_text(re.compile(r": 0$"))


def test_the_report_has_denials_totals_and_the_last_24_hours_and_follows(roost, paired):
    roost.new("night")
    roost.client.send("night", "[[run:touch denied]]")
    roost.wait("night", "awaiting_input")
    page = paired("usage")
    with page.expect_request("**/v1/report?*") as asked:
        page.get_by_role("link", name="Report").tap()
    assert time.time() - float(asked.value.url.rpartition("=")[2]) == pytest.approx(86_400, abs=120)
    expect(page.locator(".figures")).to_contain_text("1need you")
    expect(page.get_by_text("Waiting: night")).to_be_visible()
    roost.client.deny("night")
    roost.wait("night", "idle")
    card = page.get_by_role("article", name="night")
    expect(card.locator("details", has_text="1 denial")).to_contain_text(re.compile("touch denied.*Denied by person"))
    expect(card).to_contain_text(re.compile(r"Waited \w+ for an answer"))
    expect(page.locator(".figures")).to_contain_text("0need you")
    turns = sum(len(each["turns"]) for each in roost.client.report())
    expect(page.locator(".figures strong").first).to_have_text(str(turns))


def test_a_new_agent_is_offered_only_what_works(roost, paired):
    shop = Repository(roost, roost.folder / "offered")
    shop.commit("a.txt")
    tree = shop.new("theirs")["cwd"]
    store(roost, "in-a-worktree", tree, "hello")
    (plain := roost.folder / "plain").mkdir()
    store(roost, "in-no-repository", plain, "hello")
    store(roost, "in-no-folder", roost.folder / "gone", "hello")
    page = paired()
    with page.expect_response("**/web/projects?past=true") as past:
        go(page, "start")
    paths = [each["path"] for each in past.value.json()]
    assert paths[0] == str(shop.folder) and not {tree, str(roost.folder / "gone")} & {*paths}
    expect(page.get_by_role("combobox", name="Project").locator("option")).to_have_count(len(paths))
    expect(page.get_by_label("Branch")).to_be_visible()
    page.get_by_role("combobox", name="Project").select_option(index=paths.index(str(plain)))
    expect(page.get_by_label("Branch")).to_be_hidden()
    agent = page.get_by_role("combobox", name="Agent", exact=True)
    expect(agent.locator("option")).to_have_text(["Choose…", "goose"])
    agent.select_option("goose")
    page.get_by_label("Name").fill("kept")
    roost.paths.config.write_text('[vendors.acp]\nargs = ["goose", "acp"]\n')
    page.evaluate("dispatchEvent(new Event('online'))")
    expect(agent.locator("option")).to_have_count(3)
    expect(agent).to_have_value("goose")
    expect(page.get_by_label("Name")).to_have_value("kept")


def test_the_screen_is_a_terminal_on_a_phone(roost, paired):
    roost.new("sh", "shell", args=["sh", "-c", "seq 100; cat"], size=[80, 70])
    page = paired("agents/sh", service_workers="block")
    cursor, terminal, box = page.locator(".cursor"), page.locator(".terminal"), page.get_by_label("Text to type")
    expect(terminal).to_contain_text("100")
    for width, height, rows in ((390, 450, 18), (844, 340, 14)):  # the keyboard opens; landscape
        page.set_viewport_size({"width": width, "height": height})
        roost.client.keys("sh", [str(height), "Enter"])
        expect(terminal.get_by_text(str(height)).nth(1)).to_be_in_viewport()
        expect(cursor).to_be_in_viewport()
        assert terminal.evaluate("it => (it.clientHeight - 20) / it.firstChild.firstChild.offsetHeight") >= rows

    held = []
    page.route("**/keys", lambda route: held.append(route), times=1)
    box.fill("first ")
    with page.expect_request("**/keys"):
        box.press("Enter")
    box.press_sequentially("second")
    eventually(lambda: page.evaluate("1") and held)[0].continue_()
    expect(terminal).to_contain_text("first")
    expect(box).to_have_value("second")
    page.route("**/keys", lambda route: route.abort(), times=1)
    box.press("Enter")
    expect(page.get_by_role("status")).to_contain_text("cannot be reached")
    expect(box).to_have_value("second")


def test_the_screen_takes_a_desktop_s_keys_and_shows_the_cursor(roost, paired):
    roost.new("sh", "shell", args=["bash", "--norc"])
    page = paired("agents/sh", DESK)
    expect(page.locator(".cursor")).to_be_visible()
    page.keyboard.type("echo a/u int")
    for key in ("ArrowLeft", "ArrowLeft", "X"):
        page.keyboard.press(key)
    expect(page.locator(".terminal")).to_contain_text("echo a/u iXnt")
    expect(page.locator(".cursor")).to_have_text("n")
    page.keyboard.press("Control+a")
    expect(page.locator(".cursor")).to_have_text("e")
    page.keyboard.press("Enter")
    expect(page.locator(".terminal").get_by_text("a/u iXnt", exact=True)).to_be_visible()
    page.keyboard.press("Shift+Escape")
    expect(page.get_by_label("Text to type")).to_be_focused()


@pytest.mark.parametrize(
    ("line", "column", "before"),
    [("abc", 1, 1), ("\x1b[1mab\x1b[0mc", 2, 2), ("日本x", 4, 2), ("e\u0301x", 1, 2), ("日", 5, 4), ("", 3, 3)],
)
def test_the_cursor_is_counted_in_characters(line, column, before):
    assert in_characters(f"first\n{line}", column, 1) == [before, 1]


def test_behind_an_https_proxy(roost, visit):
    roost.new()
    with behind_https(roost) as site:
        page = visit(site["pair_url"], ignore_https_errors=True, service_workers="block")
        expect(page.get_by_text("Nothing needs you")).to_be_visible()
        assert site["warning"] is None and page.url.startswith("https://")
        prompt = roost.client.send("api", "[[run:touch proxied]] [[say:ran]]")  # only the stream can tell the page
        answer(page, "Approve")
        assert roost.turn_of(prompt)["reply"] == "ran"
        go(page, "agents/api/screen")
        expect(page.locator(".terminal")).to_contain_text("touch proxied")
