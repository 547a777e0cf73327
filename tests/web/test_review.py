"""Reviewing, searching and counting in Chromium, on the real goose."""

import os

import pytest
from playwright.sync_api import expect

from repositories import Repository
from support import eventually
from web.browsing import DESK, button


@pytest.fixture
def shop(roost, request):
    repository = Repository(roost, roost.folder / request.node.name[-20:] / "shop")
    repository.commit("a.txt", "one\ntwo\nthree\n")
    repository.configure('check = "! grep TODO *.txt"')
    return repository


def confirm(page, verb):
    button(page.get_by_role("dialog"), verb).click()


def test_a_diff_by_turn_its_check_and_undo_and_land(roost, shop, paired):
    tree = shop.agent(worktree="work")
    first = shop.turn("printf 'one\\n<b>2</b>\\nthree\\n' > a.txt")
    shop.turn("echo TODO > 'b ü.txt'")
    page = paired("agents")
    expect(page.locator("main section")).to_contain_text(["shop"])
    expect(page.locator(".row")).to_contain_text("+2 −1✗ check failed$")
    page.locator(".row").tap()
    page.get_by_role("link", name="Review").tap()
    added = page.locator(".line.added")
    expect(added).to_have_text(["<b>2</b>", "TODO"])
    expect(page.locator(".output")).to_have_text("b ü.txt:TODO")

    page.get_by_label("Which changes").select_option(str(first["id"]))
    expect(added).to_have_text(["<b>2</b>"])
    page.go_back()
    expect(added).to_have_text(["<b>2</b>", "TODO"])
    button(page, "Land").tap()
    confirm(page, "Land")
    expect(page.get_by_text("Not landed.")).to_be_visible()

    button(page, "Undo last turn").tap()
    expect(page.get_by_role("dialog").get_by_role("listitem")).to_have_text(["b ü.txt"])
    assert (tree / "b ü.txt").exists()
    confirm(page, "Undo")
    expect(added).to_have_text(["<b>2</b>"])
    button(page, "Redo").tap()
    expect(added).to_have_text(["<b>2</b>", "TODO"])
    roost.client.undo("api")
    expect(added).to_have_text(["<b>2</b>"])
    button(page, "Land").tap()
    confirm(page, "Land")
    expect(page.get_by_text("Landed work on main")).to_be_visible()
    assert shop.git("show", "main:a.txt") == "one\n<b>2</b>\nthree"


def test_comments_are_made_by_keyboard_outlast_a_reload_and_go_as_one_prompt(roost, shop, paired):
    shop.agent(worktree="work")
    shop.turn("printf 'one\\nTWO\\nthree\\n' > a.txt")
    page = paired("agents/api/review", DESK)
    page.locator("summary", has_text="a.txt").focus()
    for key in ("ArrowDown", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    page.get_by_label("Comment").fill("Why remove this?")
    confirm(page, "Save")
    page.locator(".line.added").click()
    page.get_by_label("Comment").fill("No shouting.")
    confirm(page, "Save")
    expect(page.locator(".removed + .comment")).to_have_text("Why remove this?")
    expect(page.locator(".added + .comment")).to_have_text("No shouting.")
    page.reload()
    expect(page.locator(".comment")).to_have_count(2)
    button(page, "Send 2 comments").click()
    prompt = eventually(lambda: roost.client.turns("api")[1:])[0]["prompt"]
    assert all(words in prompt for words in ("a.txt:2", "Why remove this?", "No shouting."))


def comment(page, line, text):
    page.locator(".line", has_text=line).tap()
    page.get_by_label("Comment").fill(text)
    confirm(page, "Save")


def test_comments_follow_their_lines_in_two_tabs_and_a_lost_reply_sends_them_once(roost, shop, paired):
    shop.agent(worktree="work")
    first = shop.turn("printf 'alpha\\nbeta\\n' > b.txt")
    shop.turn("printf 'top\\nalpha\\nBETA!\\n' > b.txt")
    page = paired(f"agents/api/review?turn={first['id']}")
    other = page.context.new_page()
    other.goto(page.url.partition("?")[0])
    comment(page, "alpha", "Why alpha?")
    comment(page, "beta", "Why beta?")
    expect(other.locator(".line[data-number='2'] + .comment")).to_have_text("Why alpha?")
    expect(button(other, "Send 2 comments")).to_be_visible()
    button(other, "List").tap()
    outdated = other.get_by_role("listitem").filter(has_text="Its line has changed")
    button(outdated, "Delete").tap()
    expect(page.locator(".comment")).to_have_text(["Why alpha?"])
    expect(button(outdated, "Restore")).to_be_visible()
    other.close()

    roost.client.rename("api", "renamed")
    expect(page.get_by_role("heading", name="renamed")).to_be_visible()
    page.route("**/comments", lambda route: (route.fetch(), route.abort()))
    button(page, "Send 1 comment").tap()
    page.get_by_role("link", name="Sent. See the conversation").tap()
    (turn,) = eventually(lambda: roost.client.turns("renamed")[2:])
    assert (turn["prompt"].endswith("b.txt:2\n> alpha\nWhy alpha?"), roost.client.queue("renamed")) == (True, [])


def test_a_landing_is_followed_from_afar_and_a_conflict_and_a_redo_are_offered(roost, shop, paired):
    gate = roost.folder / "gate"
    shop.unconfine()
    shop.configure(f"check = 'test ! -e {gate} || cat {gate}'")
    shop.agent(worktree="work")
    shop.turn("echo 1 > undone")
    roost.client.undo("api")
    shop.turn("echo 2 > kept")
    roost.client.wait("api", "done")
    os.mkfifo(gate)
    page = paired("agents/api/review")
    expect(page.locator(".notice", has=button(page, "Redo"))).to_contain_text("Its changes to undone were undone.")
    button(page, "Land").tap()
    confirm(page, "Land")
    expect(page.get_by_text("Landing on main: checking…")).to_be_visible()
    page.get_by_role("link", name="Conversation").tap()
    expect(page.locator(".title .badge")).to_have_text("landing")
    page.get_by_role("link", name="Review").tap()
    expect(page.get_by_text("Landing on main: checking…")).to_be_visible()
    page.context.set_offline(True)
    gate.write_text(""), gate.unlink()
    roost.client.wait("api", "done")
    page.context.set_offline(False)
    expect(page.get_by_text("Landed work on main")).to_be_visible()

    shop.commit("kept", "theirs")
    shop.turn("echo ours > kept")
    expect(page.get_by_text("An earlier revision went onto main.")).to_be_visible()
    expect(page.get_by_text("Landed work on main")).to_have_count(0)
    expect(page.get_by_text("It conflicts with main.")).to_be_visible()
    button(page, "Ask the agent to fix it").tap()
    eventually(lambda: "conflicts with the branch main" in roost.client.turns("api")[-1]["prompt"])


def test_a_long_diff_is_built_as_it_is_reached(shop, paired):
    shop.agent(worktree="work")
    shop.turn("seq 5000 > long.txt")
    page = paired("agents/api/review")
    expect(page.locator(".line.added").first).to_have_text("1")
    assert page.locator(".line").count() < 500
    page.locator(".chunk").last.scroll_into_view_if_needed()
    expect(page.locator(".line").last).to_have_attribute("data-number", "5000")


def test_search_usage_and_the_report(roost, shop, paired):
    shop.agent()
    roost.ask("api", "Where is the <i>zeppelin</i>? [[say:In the hangar.]]")
    page = paired("search")
    page.get_by_label("Words to find").fill("zeppelin")
    page.keyboard.press("Enter")
    expect(page.locator(".row")).to_contain_text("<i>zeppelin</i>")
    page.locator("mark").tap()
    expect(page.locator(".turn .markdown")).to_have_text("In the hangar.")

    page.get_by_role("link", name="Back to search").tap()
    page.get_by_role("link", name="usage").tap()
    calls = sum(row["calls"] for row in roost.client.usage("day"))
    expect(page.locator(".figures p").last).to_have_text(f"{calls}calls")
    expect(page.locator(".columns li")).to_have_count(7)
    expect(page.locator(".bars")).to_contain_text(["goose", "shop"])
    page.get_by_role("link", name="Report").tap()
    expect(page.get_by_role("article").filter(has_text="In the hangar.")).to_be_visible()
