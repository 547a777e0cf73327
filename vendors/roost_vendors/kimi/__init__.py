"""Kimi Code. It logs the end of every turn. No session exists before the first prompt, so that carries the marker."""

import hashlib
import json
from pathlib import PurePath

from roost.vendor import (
    PROVIDER_LIMITS,
    Ask,
    Composer,
    Cursor,
    Failure,
    Folders,
    Package,
    Program,
    Rehearsal,
    Screen,
    Setup,
    Shown,
    TaskArgument,
    Vendor,
)
from roost_vendors.kimi.hook import GUARD
from roost_vendors.kimi.needs import NEEDS
from roost_vendors.kimi.store import STORE


def trust(project: str, *, given: bool = True) -> dict[str, str | None]:
    key = f"wd_{PurePath(project).name}_{hashlib.sha256(project.encode()).hexdigest()[:12]}"
    return {f".kimi-code/workspace-trust/{key}": json.dumps({"root": project, "trustedAt": 1}) if given else None}


CONFIG = """
default_model = "one"
providers.scripted = { type = "openai", base_url = "$URL/v1", api_key = "fake" }
models.one = { provider = "scripted", model = "one", max_context_size = 256000 }
models.two = { provider = "scripted", model = "two", max_context_size = 256000 }
"""

# The composer stays while it works, and a dialog takes its place. The transcript is indented further than either.
FOOTER = r"(?:\n(?! [╭─]).*)+\Z"
COMPOSER = Screen(r"^ ╭─+.*╮\n │ [>!] .*\n(?: │.*\n)* ╰─+.*╯$")
BUSY = Screen(r"^ {1,2}[⠁-⣿🌑-🌘]|^ [● ] Compacting context….*\n [╭─]")
QUEUED = Screen(r"^   ↑ to edit · ctrl-s to steer.*\n ╭")  # after a hook's refusal, it queues though it is idle
NO_MODEL = Screen(r"^ │  (?P<text>Model: +not set.*?) *│") & Screen(r"context: 0%\Z", last=1)
# A dialog stands between two rules, and the top of a tall one is off the screen.
SAYS, END = r"(?P<text>(?:(?! ─).*\n)+?)", r" ─+" + FOOTER
HEAD = r"(?:^ ─+\n   ▶ (?P<text2>.*)\n\n(?:(?P<text3>   cwd: .*)\n)?|\A)"
INSIDE = r"(?:(?! ─).*\n)*?"
CHOICES = rf"\n   [▶ ] 1\. Approve once\n.*\n   [▶ ] 3\. Reject\n{INSIDE}.*1/2/3/4 choose.*\n{INSIDE}"
# Its banner names the first session, which is how to find one that a skill began, as that carries no marker.
ANNOUNCED = Screen(r"^ +Started a new session \((?P<text>session_[\w-]+)\)") | Screen(
    r"^ │  Session: +(?P<text>session_[\w-]+) +│"
)

VENDOR = Vendor(
    name="kimi",
    program=Program(
        "kimi",
        version=r"^(\d+\.\d+\.\d+\S*)$",  # the older Python kimi-cli prints `kimi, version 1.x`
        install="npm install -g @moonshot-ai/kimi-code",
    ),
    verified=("2.1.0",),
    limits=(
        "It turns each tab in a prompt into four spaces.",
        "Its calls are stored under the model's alias, so one set by `KIMI_MODEL_NAME` has no name and no price.",
        "After a hook of yours has refused a prompt, the next waits for Ctrl+S. roost presses that for its own.",
        "No flag adds an MCP server; put roost's in the project's `.mcp.json`.",
    ),
    rehearsal=Rehearsal(
        package=Package("npm", "@moonshot-ai/kimi-code", "node_modules/.bin/kimi", node=True),
        subagent='[[tool:Agent {"description": "d", "prompt": "$TASK", "run_in_background": true}]]',
        background='[[tool:Bash {"command": "$COMMAND", "description": "d", "run_in_background": true}]]',
        wakes=True,
        env={
            "KIMI_LOOP_MAX_ATTEMPTS_PER_STEP": "2",
            "KIMI_DISABLE_TELEMETRY": "1",
            "KIMI_CODE_NO_AUTO_UPDATE": "1",
        },
        files=lambda project: {".kimi-code/config.toml": CONFIG, **trust(project)},
        model="two",
        refusals=(
            "moonshot-plan",
            "moonshot-balance",
            "openai-overloaded",
            "openrouter-rate-midway",
        ),
        denied="completed",
        custom=Setup(
            files={
                ".kimi-code/skills/check/SKILL.md": "---\nname: check\ndescription: Checks\n---\nCheck this closely.\n"
            }
        ),
        dialog=Setup(files=lambda project: trust(project, given=False)),
        stock=Setup(env={"KIMI_LOOP_MAX_ATTEMPTS_PER_STEP": None}),
        keyless=Setup(files={".kimi-code/config.toml": None}),
    ),
    own_kickoff=("-S", "--session", "-c", "--continue"),
    task=TaskArgument(others=("-p", "--prompt")),
    folders=Folders.by_flag("--add-dir"),
    resume=("--session", "{session}"),
    model=("--model", "{model}"),
    needs=NEEDS,
    store=STORE,
    stores_steps=True,
    clues=(Shown(ANNOUNCED),),
    idle=COMPOSER & ~BUSY,
    ready=Screen(r"^ ╭─+.*╮\n │ > +│\n ╰─+╯" + FOOTER) & Cursor(r"^ │ > $") & ~BUSY & ~NO_MODEL & ~QUEUED,
    busy=BUSY,
    asks=(
        Ask("tool", ~COMPOSER & Screen(HEAD + SAYS + CHOICES + END), yes=("1",), no=("3",)),
        Ask(
            "trust",
            ~COMPOSER & Screen(r"^  (?P<text>Trust this folder\?\n[\s\S]*?)\n+   ❯ Trust this folder"),
            yes=("Enter",),
            no=("Escape",),
        ),
        Ask("auth", NO_MODEL),
        Ask("question", ~COMPOSER & Screen(r"(?:^ ─+\n|\A(?=[\s\S]*↑))" + SAYS + END), no=("Escape",)),
    ),
    guard=GUARD,
    retrying=Screen(r"Retrying \((?P<text>\d+)/\d+\) · .*\n(?:(?:  .*)?\n)* [╭─]"),
    failures=(
        *PROVIDER_LIMITS,  # first, as it takes a spent plan's 403 for a refused key
        Failure("signed_out", r"provider\.auth_error", fix="The key or sign-in was refused. Run /login in the pane."),
    ),
    stores_ends=True,
    composer=Composer(
        blocked=Screen(r"\A[\s\S]*^ ● UserPromptSubmit hook blocked\n+(?P<text>.*)"),
        spaced="!/",
        confirm=("C-s",),
        switches=("/new", "/clear"),
        settings="~/.kimi-code/tui.toml",
    ),
    clear=("C-u", "BSpace"),
)
