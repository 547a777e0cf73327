"""The real claude, codex and gemini as they start in a repository that a team has set up for them."""

import json
import subprocess
from contextlib import suppress

import pytest

from roost.catalog import registry
from roost.errors import Conflict
from roost.verify.stage import Stage
from support import Roost, eventually

pytestmark = pytest.mark.contract

HOOK = [{"hooks": [{"type": "command", "command": "true"}]}]
SERVER = {"command": "false"}
ADD_FOLDER = {
    "claude": ["--add-dir"],
    "codex": ["--sandbox", "workspace-write", "--add-dir"],
    "gemini": ["--include-directories"],
}
# Words from each question, and then from each that a worktree of the same repository brings.
QUESTIONS = {
    "claude": (["Trust this folder?", "Adding a new directory", "2 new MCP servers", "external CLAUDE.md"], []),
    "codex": (["Trust this folder?", "Hooks need review"], []),
    "gemini": (
        ["trust the files in this folder", "New Agents Discovered", "trust the following folders"],
        ["trust the files in this folder", "New Agents Discovered"],
    ),
}


def pytest_generate_tests(metafunc):
    metafunc.parametrize("vendor", sorted(QUESTIONS.keys() & metafunc.config.getoption("vendors").split(",")))


def commit(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content if isinstance(content, str) else json.dumps(content))
    script = "git init -q && git add . && git -c user.name=u -c user.email=u@example.com commit -qm Start"
    subprocess.run(script, shell=True, cwd=folder, check=True)


@pytest.fixture
def roost(real, vendor):
    with Stage({vendor: real(vendor)}) as stage, stage.changed(registry.vendor(vendor).rehearsal.dialog):
        commit(stage.folder / "other", {"notes.md": "Shared notes"})
        instructions = f"@docs/style.md\n@{stage.folder}/other/notes.md\n"
        files = {
            **dict.fromkeys(("CLAUDE.md", "AGENTS.md", "GEMINI.md"), instructions),
            "docs/style.md": "Be brief.",
            ".mcp.json": {"mcpServers": {"docs": SERVER, "tickets": SERVER}},
            ".claude/settings.json": {"permissions": {"allow": ["Bash(npm test)"]}, "hooks": {"Stop": HOOK}},
            ".codex/config.toml": '[mcp_servers.docs]\ncommand = "false"\n',
            ".codex/hooks.json": {"hooks": {"Stop": HOOK}},
            ".gemini/settings.json": {"mcpServers": {"docs": SERVER}, "hooks": {"AfterAgent": HOOK}},
            ".gemini/agents/review.md": "---\nname: review\ndescription: Reviews\n---\nReview it.\n",
        }
        commit(stage.project, files)
        yield Roost(stage)


def start(roost, vendor, name, answer, *args, **options):
    """Answer each question until a first prompt has had its reply. Returns what was asked."""
    client, asked = roost.client, []
    client.create(vendor, name=name, cwd=str(roost.project), args=list(args), size=[100, 32], **options)
    client.send(name, "[[say:started]]")

    def replied():
        if ask := client.pane(name)["ask"]:
            asked.append(ask)
            with suppress(Conflict):  # gemini may put one dialog in the place of another, which comes back later
                answer(name, ask)
        assert client.pane(name)["state"] != "exited", client.screen(name)["text"]
        return [turn["reply"] for turn in client.turns(name)] == ["started"]

    eventually(replied, "the first reply")
    assert {ask["kind"] for ask in asked} <= {"trust"}
    return [ask["text"] for ask in asked]


def named(asked, expected):
    """A set, as gemini starts again once its folder is trusted, and may then repeat a question."""
    return {next((words for words in expected if words in text), text) for text in asked}


def test_each_dialog_is_a_question_that_can_be_approved(roost, vendor):
    def approve(name, ask):
        roost.client.approve(name, ask["id"])

    first, again = QUESTIONS[vendor]
    asked = start(roost, vendor, "a", approve, *ADD_FOLDER[vendor], str(roost.folder / "other"))
    assert named(asked, first) == set(first)
    if vendor == "claude":
        assert any(b"Shared notes" in body for body in roost.model.bodies)
        chosen = json.loads((roost.project / ".claude/settings.local.json").read_text())
        assert chosen == {"enabledMcpjsonServers": ["docs", "tickets"]}
    assert named(start(roost, vendor, "b", approve, worktree="b"), again) == set(again)


def test_all_but_the_folder_can_be_denied_and_the_prompt_still_runs(roost, vendor):
    first, _ = QUESTIONS[vendor]

    def answer(name, ask):
        (roost.client.approve if first[0] in ask["text"] else roost.client.deny)(name, ask["id"])

    asked = start(roost, vendor, "a", answer, *ADD_FOLDER[vendor], str(roost.folder / "other"))
    assert named(asked, first) == set(first)
    if vendor == "claude":
        assert not any(b"Shared notes" in body for body in roost.model.bodies)
        chosen = json.loads((roost.project / ".claude/settings.local.json").read_text())
        assert chosen == {"disabledMcpjsonServers": ["docs", "tickets"]}
