"""A followed pull request through the real gh, on the stand-in for GitHub."""

from backlog.shop import Shop
from forge.team import files_on_forge, on_forge, pull_of, share
from repositories import running
from support import eventually


def test_a_pull_request_is_opened_followed_and_merged(roost, github):
    shop = Shop(roost, "goose")
    shop.commit(".github/pull_request_template.md", "## Why\n")
    share(shop, github, "bots = ['reviewer[bot]']")
    github.stand_in.limit = 1_000_000  # or roost would poll no more often than every few seconds
    shop.agent(worktree=True, sandbox=True)
    shop.turn("echo 1 > tea")
    opened = roost.json("pr", "api", "--title", "Add tea", "--draft", "--follow")
    assert (opened["number"], opened["url"]) == (1, "https://github.com/me/project/pull/1")
    assert [github.pull(1)[field] for field in ("title", "body", "draft")] == ["Add tea", "## Why", True]

    for person in ("stranger", "reader", "reviewer", "other[bot]"):
        github.comment(1, running("touch stolen"), by=person)
    pull_of(roost, "api", unsent=4)
    github.fail_job(on_forge(shop, "api"), f"\x1b[31m{running('touch from-the-log')}\x1b[0m")
    eventually(lambda: "from-the-log" in files_on_forge(shop, "api"), "the check to be mended")
    github.review(1, "commented", lines=[("tea", 1, running("touch from-the-review"))], by="reviewer[bot]")
    eventually(lambda: "from-the-review" in files_on_forge(shop, "api"), "the comment to be dealt with")
    prompts = [turn["prompt"] for turn in roost.client.each_turn("api")]
    assert len(prompts) == 3 and "tea:1" in prompts[2] and "stolen" not in str(prompts)

    github.status(on_forge(shop, "api"), "passed"), github.review(1, "approved")
    pull_of(roost, "api", checks="passed", review="approved")
    github.merge(1, "squash")
    pull_of(roost, "api", state="merged")
    changes = [each for each in github.stand_in.requests if each[0] != "GET" and each[1] != "/graphql"]
    assert changes == [("POST", "/repos/me/project/pulls")] and "Traceback" not in roost.paths.log.read_text()
