"""A pull request from the page, on the stand-in for GitHub."""

from playwright.sync_api import expect

from forge.github.descriptions import GraphQL, Rest
from forge.github.project import Project
from forge.team import share
from repositories import Repository
from web.browsing import button


def test_opening_one_and_reading_what_a_stranger_says(roost, real, paired):
    shop = Repository(roost, roost.folder / "pulls/shop")
    shop.commit("price")
    with Project(real("gh"), Rest(real("github-rest")), GraphQL(real("github-graphql"))) as github:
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
