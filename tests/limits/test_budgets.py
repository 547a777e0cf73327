"""One budget over all the panes that some work goes on in, on the real goose."""

import pytest

from limits.queues import held, replies
from repositories import Repository
from roost.errors import Conflict
from roost.verify.model import say


def spent(roost):
    return sum(pane["usage"]["input"] + pane["usage"]["output"] for pane in roost.client.panes())


def test_a_spent_budget_holds_a_handoff_a_fork_and_a_spawned_pane_even_once_its_pane_is_gone(roost):
    roost.new(budget={"tokens": 100})
    roost.ask("api", say("one"))
    held(roost, "api", "budget")
    calls, others = len(roost.model.prompts), ("next", "copy", "child")
    roost.json("handoff", "api", "goose", "--name", "next")
    roost.json("fork", "api", "--name", "copy")
    roost.new("child", parent=roost.secret_of("copy"))
    assert {pane["budget_of"] for pane in roost.client.panes()} == {None, "api"}
    roost.client.remove("api")
    roost.kill_daemon()
    prompts = [roost.client.send(name, say(name)) for name in others]
    for name, prompt in zip(others, prompts, strict=True):
        assert held(roost, name, "budget")["budget"] == {"tokens": 100}
        with pytest.raises(Conflict, match="of a budget of 100"):
            roost.turn_of(prompt)
    assert len(roost.model.prompts) == calls
    roost.json("budget", "child", "1000k")
    assert [roost.turn_of(prompt)["reply"] for prompt in prompts] == list(others)
    assert [pane["budget"] for pane in roost.client.panes()] == [{"tokens": 10**6}] * 3


def test_a_later_budget_covers_the_panes_already_started_and_a_smaller_one_inside_it_holds_too(roost):
    roost.new()
    roost.new("child", parent=roost.secret_of("api"))
    roost.ask("api", say("one"))
    roost.client.set_budget("child", {"tokens": 10**6})
    assert roost.client.pane("api")["budget"] is None
    roost.client.set_budget("api", {"tokens": spent(roost) + 1})
    roost.ask("child", say("two"))
    assert held(roost, "api", "budget")["held"].startswith(f"Its work, over several panes, has used {spent(roost):,}")
    third = roost.client.send("child", say("three"))
    assert held(roost, "child", "budget")["budget"] == {"tokens": 10**6}
    roost.json("budget", "api", "none")
    roost.turn_of(third)
    assert replies(roost, "child") == ["two", "three"]


def test_save_and_up_keep_a_shared_budget_and_what_was_spent(roost):
    repository = Repository(roost, roost.folder / "shop")
    repository.commit("README")
    repository.agent(budget={"tokens": 100, "dollars": 20.5})
    roost.ask("api", say("one"))
    roost.json("fork", "api")
    roost.json("save", cwd=repository.folder)
    file = repository.folder / ".roost.toml"
    assert 'budget = "100 + 20.5usd"' in file.read_text() and 'budget_of = "api"' in file.read_text()
    roost.json("rm", "api", "api-fork")
    roost.json("up", cwd=repository.folder)
    for name in ("api", "api-fork"):
        assert held(roost, name, "budget")["budget"] == {"tokens": 100, "dollars": 20.5}
    roost.json("budget", "api", "none")
    roost.json("rm", "api", "api-fork")
    roost.json("up", cwd=repository.folder)
    assert roost.ask("api-fork", say("two"))["reply"] == "two"
    held(roost, "api", "budget")
    roost.json("rm", "api", "api-fork")
    file.write_text(file.read_text().replace("100 + 20.5usd", "lots"))
    roost.json("trust", cwd=repository.folder)
    refused = roost.run("up", cwd=repository.folder)
    assert (refused.returncode, roost.client.panes()) == (1, [])
    assert "The budget cannot be 'lots'" in refused.stdout + refused.stderr
