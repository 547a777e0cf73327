"""Gemini CLI. It appends a message again on every change, and no record marks the end of a turn: its title does."""

import json

from roost.vendor import (
    PASTE_MODE,
    PROVIDER_LIMITS,
    Ask,
    Composer,
    Cursor,
    Failure,
    Folders,
    Package,
    Program,
    Rehearsal,
    Rule,
    Screen,
    Setup,
    TaskArgument,
    Title,
    Vendor,
)
from roost_vendors.gemini.gateway import GATEWAY
from roost_vendors.gemini.hook import GUARD
from roost_vendors.gemini.needs import NEEDS
from roost_vendors.gemini.store import STORE

# As it starts, gemini deletes each transcript in its folder that has no message yet, a running neighbour's too, and
# that session can then never be resumed. One that it imports has a message from the first, but cannot be given an id.
SEED = ({"sessionId": "seed", "projectHash": "seed"}, {"id": "seed", "type": "gemini", "content": "Ready."})
BAR = "[ █▀▄]*"  # in its alternate buffer, a scroll bar ends each line
DIALOG = Screen(rf"^ ?╰─+╯{BAR}\Z", last=1)  # otherwise the composer comes last
BOX = rf"\A(?:[\s\S]*^ ?╭─+╮{BAR}\n)?[\s│?█]*(?P<text>[\s\S]*?)[\s│█]*"  # what the last one on screen says
# Until its MCP servers have started, it keeps a prompt in a queue of its own, and its title says that it is ready.
QUEUED = Screen(
    r"^(?<=\n\n)  Queued \(press ↑ to edit\):.*\n(?:(?![✦✕ℹ⚠]).*\n)*?\W[>*]   (?:Type your message|Press ')"
)
IDLE = Title(r"^◇") & PASTE_MODE & ~DIALOG & ~QUEUED & ~Screen(r"^[^\w✦>]*Resuming session\.\.\.$")
# What the folder contains is added to the box a moment later, and would make it another question.
TRUST = Screen(r"(?P<text>Do you trust the files in this folder\?)[\s\S]* 1\. (?P<text2>Trust folder.*?) *(?:│|$)")
ANSWERED = Screen(r"^ ?│ +[⠁-⣿] Processing\.\.\.", last=4)  # a box may stay while it acts on the answer
SETTINGS: dict[str, dict[str, object]] = {
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "model": {"disableLoopDetection": True},  # it takes a quoted box for a model that repeats itself
    "privacy": {"usageStatisticsEnabled": False},
    "security": {"auth": {"selectedType": "gemini-api-key"}},
}
OWN = {"general": SETTINGS["general"] | {"vimMode": True}, "ui": {"useAlternateBuffer": True}}


def offering(first: str) -> Rule:
    """The last box, if its choices begin with this one. That is looked for first, as `BOX` takes seconds to fail."""
    row = rf"^ ?│ +(?:● )?1\. {first}(?![\s\S]*^ ?╭)"
    return DIALOG & Screen(row) & Screen(BOX + row)


def stopping(row: int) -> Ask:
    """At a limit Esc does nothing. The rows above the last try again, change the model or spend credits."""
    says = r"(?P<text>(?:│.*\n)*?│ .*(?:Usage limit reached|high demand|spend(?:ing)? cap).*\n(?:│.*\n)*?)"
    rule = Screen(rf"^ ?╭─+╮{BAR}\n{says}│ [● ] {row}\. Stop\b[^╰╭]*╰─+╯{BAR}\Z")
    return Ask("question", DIALOG & rule, no=(str(row),), at_limit=True)


VENDOR = Vendor(
    name="gemini",
    program=Program("gemini", version=r"^(\d+\.\d+\.\d+\S*)$", install="npm install -g @google/gemini-cli"),
    verified=("0.72.0",),
    limits=(
        "A session starts with one imported reply, `Ready.`, or another gemini in its folder would delete it. "
        "One begun by `/clear`, or by hand in a shell, has no such guard until its first prompt, "
        "nor has any while it loads. Setting `general.sessionRetention.enabled` to false ends the risk.",
        "It retries a 429 or a 500 for many minutes, and is `working` meanwhile.",
        "On a model that you name, it retries a Google plan's spent capacity until the reset, and shows no sign of it. "
        "The pane is `working` meanwhile, and `--on-limit` does not apply, unless `ui.errorVerbosity` is `full`.",
        "The tokens of interrupted, compression, routing and summary calls are not stored.",
        "A denied prompt stays in its history, and goes to the model again with the next one.",
        "Its state is read from its title, so `ui.dynamicWindowTitle` must stay on.",
        "It shows an image that a prompt names, but leaves it out of its request, so `send --attach` is refused.",
        "It takes MCP servers only from its settings files, so roost cannot add its own for one launch.",
    ),
    rehearsal=Rehearsal(
        package=Package("npm", "@google/gemini-cli", "node_modules/.bin/gemini", node=True),
        subagent='[[tool:invoke_agent {"agent_name": "generalist", "prompt": "$TASK"}]]',
        background='[[tool:run_shell_command {"command": "$COMMAND", "is_background": true}]]',
        env={
            "GEMINI_API_KEY": "fake",
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "GEMINI_MODEL": "gemini-2.5-pro",  # its default asks a router first, which wants JSON back
            "GOOGLE_GEMINI_BASE_URL": "$URL",
        },
        files={".gemini/settings.json": json.dumps(SETTINGS)},
        model="gemini-2.5-flash-lite",
        refusals=(
            "google-day",
            "google-day-midway",
            "google-plan",
            "google-spend-cap",
        ),
        refused=Setup(
            env={"TZ": "America/Sao_Paulo"},  # which it writes as GMT-3
            files={".gemini/settings.json": json.dumps(SETTINGS | {"ui": {"errorVerbosity": "full"}})},
        ),
        fails=("401", "400"),
        fresh="/clear",
        compact="/compress",
        custom=Setup(files={".gemini/commands/check.toml": 'prompt = "Check this closely: {{args}}"'}),
        dialog=Setup(env={"GEMINI_CLI_TRUST_WORKSPACE": None}),
        stock=Setup(env={"GEMINI_MODEL": None}, files={".gemini/settings.json": json.dumps(SETTINGS | {"model": {}})}),
        customised=Setup(files={".gemini/settings.json": json.dumps(SETTINGS | OWN)}),
        keyless=Setup(env={"GEMINI_API_KEY": None}),
    ),
    kickoff=("--session-file", "{folder}/new.jsonl"),
    files={"new.jsonl": "".join(json.dumps(row) + "\n" for row in SEED)},
    own_kickoff=("--session-file", "--session-id", "--resume", "-r"),
    task=TaskArgument(
        flags=("-i", "--prompt-interactive"),
        positional=True,
        others=("-p", "--prompt"),
        typed=True,  # it would be sent before the seed is loaded, and go to a second file
        switches=("-y", "--yolo", "-s", "--sandbox", "-d", "--debug", "--skip-trust"),
        lists=(
            "--policy",
            "--admin-policy",
            "--allowed-mcp-server-names",
            "--allowed-tools",
            "-e",
            "--extensions",
            "--include-directories",
        ),
    ),
    folders=Folders.by_flag("--include-directories"),
    resume=("--resume", "{session}"),
    model=("--model", "{model}"),
    gateway=GATEWAY,
    needs=NEEDS,
    store=STORE,
    stores_steps=True,
    # Its composer comes before its banner and history, and a prompt typed that soon goes to a second, fatal file.
    # Once a folder is trusted it starts again, under what it had drawn before.
    loaded=Screen(r"^(?= ▝|[✦✕] |  \w)(?![\s\S]*is restarting to apply)"),
    idle=IDLE,
    ready=IDLE & Cursor(r"^\W[>*] $") & Screen(r"^\W[>*]   (Type your message|Press '(Esc|i)' for)"),
    busy=Title(r"^[✦⏲]") | QUEUED,
    asks=(
        Ask("tool", offering("Allow once"), yes=("1",), no=("Escape",), redrawn=0.3),
        Ask("trust", DIALOG & TRUST, yes=("1",), no=("3",)),
        Ask("trust", offering(r"Yes *│.*\n.* 2\. Yes, and remember the directories"), yes=("1",), no=("3",)),
        # Esc does not close the one about a project's own agents.
        Ask("trust", offering(r"(?:Acknowledge and Enable|Accept and Load)"), yes=("1",), no=("2",)),
        Ask("question", offering(r"Yes *│.*\n.* 2\. No\b"), yes=("1",), no=("2",)),
        Ask("auth", DIALOG & Screen(r"(?P<text>How would you like to authenticate|Enter Gemini API Key)")),
        *map(stopping, (2, 3, 4)),
        Ask("question", DIALOG & ~ANSWERED & Screen(BOX + rf"╰─+╯{BAR}\Z"), no=("Escape",), redrawn=0.3),
    ),
    guard=GUARD,
    retrying=Screen(r"(?:Retrying in|Trying to reach) .*\(Attempt (?P<text>\d+)/\d+\)\s+\(esc"),
    failures=(
        Failure("no_key", r"must specify the GEMINI_API_KEY"),
        Failure(
            "signed_out",
            r'"code": ?401|API key not valid|UNAUTHENTICATED',
            fix="The key or sign-in was refused. Run /auth in the pane.",
        ),
        Failure("quota", r"exhausted your|exceeded your current quota|spend(ing)? cap"),
        Failure("rate_limited", r"Please wait and try again later"),  # it adds that, and the word quota, to any 429
        *PROVIDER_LIMITS,
        Failure("rate_limited", "RESOURCE_EXHAUSTED|No capacity"),
    ),
    enter_pause=0.3,  # sooner after a paste, Enter is a new line
    quit="/quit",
    interrupt_again=True,  # in vim mode, the first Esc only leaves INSERT
    composer=Composer(
        blocked=Screen(r"\A[\s\S]*^⚠ +Agent execution blocked: (?P<text>.*)"),
        spaced="!/",
        confirm=("Enter",),  # on a busy machine, it reads the paste and Enter together in spite of the pause
        settings="~/.gemini/keybindings.json and settings.json, where ui.dynamicWindowTitle must stay on",
    ),
    clear=("A", "C-u", "BSpace"),  # in vim's NORMAL mode, A goes to the end of the line
)
