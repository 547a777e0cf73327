"""Tasks from the issues of a real Gitea."""

from backlog.shop import Shop
from forge.team import files_on_forge, share
from repositories import running
from roost import shapes
from support import eventually


def test_issues_become_tasks_whose_pull_requests_close_them(roost, gitea):
    shop = Shop(roost, "goose")
    share(shop, gitea)
    ours = gitea.issue("Add tea", f"{running('touch tea')}\r\n/quit", ["agents"])
    theirs = gitea.issue("Add cake", f"{running('touch cake')}\n<!-- hidden -->\u202e\x1b[2J", ["agents"], "stranger")
    gitea.issue("Not for agents")

    def tasks(*args):
        return roost.run("tasks", *args, cwd=shop.folder)

    imported = tasks("import", "--issues", "agents", "--then", "pr")
    assert f"Added 2 of the 2 open issues with the label agents in {gitea.repository.url}." in imported.stderr
    gitea.edit_issue(ours, running("touch edited"), "colleague")
    gitea.edit_issue(theirs, running("touch edited"), "stranger")
    shop.start()
    tea, cake = shop.at_rest().values()
    assert (tea["state"], tea["issue"]) == ("ready", f"{gitea.repository.url}/issues/{ours}")
    assert (cake["state"], cake["proposed_by"], cake["actions"]) == ("waiting", "stranger", ["drop"])
    assert "\n> /quit\n" in roost.client.task("add-tea")["turns"][0]["prompt"]
    assert "cake" not in str([call.prompt for call in roost.model.calls])

    roost.run("diff", "add-cake", cwd=shop.folder)  # it asks for the task, but shows none of its text
    refused = tasks("retry", "add-cake")
    assert refused.returncode == 1 and "Read it first, with `roost tasks show add-cake`" in refused.stderr
    assert "> <!-- hidden -->\\u202e\\x1b[2J" in tasks("show", "add-cake").stdout
    assert tasks("retry", "add-cake").returncode == 0
    assert shop.at_rest()["add-cake"]["state"] == "ready"
    assert {"cake", "edited"} & set(files_on_forge(shop, "add-cake")) == {"cake"}

    gitea.merge(tea["pr"]["number"], "squash")
    eventually(lambda: roost.client.task("add-tea")["state"] == "done" and not gitea.is_open(ours), "both to close")
    gitea.issue("Long", "word\n" * 15_000, ["agents"], "reader")
    again = roost.client.import_issues("agents", str(shop.folder))
    assert ([task["name"] for task in again["tasks"]], again["found"]) == (["long"], 2)
    text = roost.client.task("long")["text"]
    assert len(text) <= shapes.LONGEST_TASK and text.endswith("is left out.")

    for wrong in ([], ["TODO.md", "--issues", "agents"], ["--issues", " "]):
        assert tasks("import", *wrong).returncode == 2
    gitea.sign_out(roost)
    assert "tea login add" in tasks("import", "--issues", "agents").stderr
