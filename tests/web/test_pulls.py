"""A pull request from the page, on the stand-in for GitHub."""

from playwright.sync_api import expect

from forge.github.project import Project
from forge.team import pull_of, share
from repositories import Repository, running
from ui.outer import Outer
from web.answering import answer
from web.browsing import button


def test_opening_one_and_reading_what_a_stranger_says(roost, real, paired, github_descriptions):
    shop = Repository(roost, roost.folder / "pulls/shop")
    shop.commit("price")
    with Project(real("gh"), *github_descriptions) as github:
        share(shop, github)
        (shop.worktree() / "new").touch()
        page = paired("agents/one/review")
        expect(page.get_by_text("1 file")).to_be_visible()
        button(page, "Pull request").tap()
        page.get_by_label("Title").fill("Add <b>new</b>")
        button(page.get_by_role("dialog"), "Push").click()
        card = page.get_by_role("article", name="Pull request 1")
        expect(card).to_be_visible()
        expect(card.get_by_role("link", name="Add <b>new</b>")).to_have_attribute("href", github.pull(1)["html_url"])

        github.comment(1, "<img src=x>", by="stranger")
        github.status(shop.git("rev-parse", "one"), "failed", url="javascript:alert(1)")
        expect(card).to_contain_text("shown to you only<img src=x>")
        expect(card).to_contain_text("✗ ci")
        expect(card.get_by_role("link", name="ci", exact=True)).to_have_count(0)
        github.merge(1)
        expect(card).to_contain_text("#1 merged")


def test_following_that_has_halted_needs_the_user_until_it_is_settled(roost, real, paired, github_descriptions):
    shop = Repository(roost, roost.folder / "halted/shop")
    shop.commit("price")
    with Project(real("gh"), *github_descriptions) as github:
        share(shop, github)
        shop.agent(worktree=True)
        shop.turn("touch new")
        roost.client.pr("api", follow=True)
        github.comment(1, running("mkdir -p .github/workflows; touch .github/workflows/ci.yml"))
        pull_of(roost, "api", halted=True)
        with Outer(roost, size=(80, 24)) as outer:
            outer.shows("halted")
            outer.press("C-b", "r")
            outer.shows("Stop following")
            outer.press("Enter")
            outer.shows("A .github/workflows/ci.yml")

        card = paired("inbox").get_by_role("article", name="api")
        expect(card).to_contain_text("does not push it unread")
        expect(card.get_by_role("link", name="Review, to push")).to_be_visible()
        answer(card, "Stop following")
        pull_of(roost, "api", halted=False, following=False)
