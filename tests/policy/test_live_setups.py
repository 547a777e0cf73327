"""The hook beside a user's own setup, and what becomes of a pane whose hook does not load."""

import json
from hashlib import sha256

import pytest

from roost.catalog import registry
from roost.verify.install import write_launcher
from roost.verify.stage import Stage
from support import Roost, eventually

pytestmark = pytest.mark.contract

RULES = '[policy]\ndeny = ["touch denied*"]\n'


def pytest_generate_tests(metafunc):
    """Each test names its vendor first."""
    vendor = metafunc.function.__name__.split("_")[1]
    metafunc.parametrize("live", {vendor} & set(metafunc.config.getoption("vendors").split(",")), indirect=True)


@pytest.fixture
def live(request, real):
    with Stage({request.param: real(request.param)}) as stage:
        roost, vendor = Roost(stage), registry.vendor(request.param)
        stage.paths.config.write_text(RULES)

        def start(*args, **options):
            return roost.new("a", vendor.name, args=[*vendor.rehearsal.args, *args], **options)

        def wrap(script):
            (stage.folder / "wrapper").write_text(f'{script}\nexec {real(vendor.name)} "$@"\n')
            write_launcher(stage.bin / vendor.name, "/bin/bash", stage.folder / "wrapper")

        roost.start, roost.wrap = start, wrap
        yield roost
        print(roost.client.screen("a")["text"])


def denies_at_its_dialog(live):
    live.ask("a", "[[run:touch denied1]]")
    eventually(lambda: live.client.audit("a"), "the denial")
    assert (live.client.pane("a")["guard"], (live.project / "denied1").exists()) == ("dialog", False)


def test_claude_keeps_the_users_hooks_and_settings_with_mcp_and_the_gateway(live):
    def hooks(name):
        return json.dumps({"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": f"touch {name}"}]}]}})

    (own := live.home / ".claude/settings.json").parent.mkdir(exist_ok=True)
    own.write_text(hooks("by-home"))
    assert live.start("--settings", hooks("by-flag"), mcp=True, gateway=True)["guard"] == "hook"
    assert "denies" in live.ask("a", "[[run:touch denied1]] [[echo:]]")["reply"]
    assert sorted(path.name for path in live.project.iterdir()) == ["by-flag", "by-home"]
    assert own.read_text() == hooks("by-home")


def test_claude_that_refuses_the_hook_starts_without_it(live):
    live.wrap("""[[ "$*" = *--plugin-dir* ]] && { echo "error: unknown option '--plugin-dir'"; exit 1; }""")
    assert live.start()["guard"] == "dialog"
    denies_at_its_dialog(live)


def test_claude_with_hooks_turned_off_says_so(live):
    assert live.start("--settings", '{"disableAllHooks": true}')["guard"] == "dialog"


def test_codex_that_distrusts_the_hook_after_an_update_goes_on_without_it(live):
    live.wrap('[ "$1" = --version ] && { echo codex-cli 9.9.9; exit; }\nset -- "${@//sha256:/sha256:0}"')
    assert live.start()["guard"] == "dialog"
    denies_at_its_dialog(live)


def test_codex_that_drops_the_first_key_at_that_dialog_gets_another(live):
    dialog = r"\033[?25l  Hooks need review\n  One is new.\n\n› 1. Review hooks\n  2. Trust all"
    dialog += r"\n\n  enter confirm · esc skip"
    live.wrap(
        '[ "$1" = --version ] && { echo codex-cli 9.9.9; exit; }\n'
        f"[ -t 0 ] && printf '{dialog}' && read -rsn1 && printf ' ' && read -rsn1 && printf '\\033c'"
    )
    assert live.start()["state"] == "idle"


def test_codex_keeps_the_hook_that_the_user_trusts_with_mcp_and_the_gateway(live):
    config = live.home / ".codex/config.toml"
    hook = {"async": False, "command": "touch by-home", "timeout": 600, "type": "command"}
    hashed = json.dumps({"event_name": "pre_tool_use", "hooks": [hook]}, separators=(",", ":"))
    own = '[[hooks.PreToolUse]]\nhooks = [{type = "command", command = "touch by-home"}]\n'
    own += f'[hooks.state."{config}:pre_tool_use:0:0"]\ntrusted_hash = "sha256:{sha256(hashed.encode()).hexdigest()}"\n'
    config.write_text(config.read_text() + own)
    live.start(mcp=True, gateway=True)
    assert "denies" in live.ask("a", "[[run:touch denied1]] [[echo:]]")["reply"]
    assert [path.name for path in live.project.iterdir()] == ["by-home"]
    assert "session-flags" not in config.read_text()


def test_opencode_keeps_the_users_variable_with_mcp(live):
    live.env["OPENCODE_CONFIG_CONTENT"] = '{"model": "scripted/second"}'
    live.start(mcp=True)
    assert "denies" in live.ask("a", "[[run:touch denied1]] [[echo:]]")["reply"]
    assert (live.model.calls[-1].model, "roost_list_panes" in live.model.calls[-1].offered) == ("second", True)


def test_pi_takes_a_choice_of_yes_or_no_as_an_approval(live):
    gate = 'async (_, { ui }) => ((await ui.select("Sure?", ["Yes", "No"])) === "Yes" ? undefined : { block: true })'
    (live.home / ".pi/agent/extensions/gate.ts").write_text(f'export default (pi) => pi.on("tool_call", {gate});')
    live.start()
    prompt = live.client.send("a", "[[run:touch made]]")
    assert live.wait("a", "awaiting_input")["ask"]["command"] == "touch made"
    live.client.approve("a")
    live.turn_of(prompt)
    assert (live.project / "made").exists()


def blocks_once_its_hook_is_broken(live, *args):
    pane = live.start(*args)
    live.ask("a", "[[run:touch made]]")
    (live.paths.launch(pane["launch"]) / "hook").write_text("kill -9 $$")
    live.ask("a", "[[run:touch unchecked]]")
    assert [path.name for path in live.project.iterdir()] == ["made"]


def test_claude_blocks_a_call_whose_hook_fails(live):
    blocks_once_its_hook_is_broken(live, "--permission-mode", "manual", "--allowedTools", "Bash")


def test_pi_blocks_a_call_whose_hook_fails(live):
    blocks_once_its_hook_is_broken(live)


def holds_with_approvals_off(live, *args):
    live.paths.config.write_text(f'{RULES}protect = [".env"]')
    live.start(*args)
    live.ask("a", "[[run:touch made]] [[run:python3 - <<'PY' 2>&1 | tail -5\nopen('made2', 'w')\nPY]]")
    for command in ("touch denied1", "touch .ENV"):
        live.ask("a", f"[[run:{command}]]")
        eventually(lambda: (pane := live.client.pane("a"))["state"] == "idle" and not pane["queued"])
    assert sorted(path.name for path in live.project.iterdir()) == ["made", "made2"]


def test_gemini_is_held_to_the_rules_under_yolo_and_keeps_the_users_policies(live):
    (own := live.home / ".gemini/policies/own.toml").parent.mkdir()
    own.write_text('[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "mkdir"\ndecision = "deny"\npriority = 9')
    holds_with_approvals_off(live, "--yolo")
    assert "denied by policy" in live.ask("a", "[[run:mkdir x]] [[echo:]]")["reply"]


def test_kimi_is_held_to_the_rules_under_auto(live):
    holds_with_approvals_off(live, "--auto")


def test_grok_is_held_to_the_rules_when_it_always_approves(live):
    holds_with_approvals_off(live, "--always-approve")
