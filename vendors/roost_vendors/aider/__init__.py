"""aider. It has no sessions, so each pane gets a history file of its own. Only its prompt coming back ends a turn."""

import json

from roost.vendor import (
    PASTE_MODE,
    PROVIDER_LIMITS,
    Ask,
    Composer,
    Cursor,
    Failure,
    Package,
    Program,
    Rehearsal,
    Screen,
    Setup,
    TaskArgument,
    Vendor,
)
from roost_vendors.aider.hook import GUARD
from roost_vendors.aider.needs import NEEDS
from roost_vendors.aider.store import (
    STORE,
)

FILES = ("--chat-history-file", "{store}/{session}.md", "--analytics-log", "{store}/{session}.jsonl")
MODEL = {"litellm_provider": "openai", "mode": "chat", "max_input_tokens": 128_000}
# At every start it would offer to make a repository, or to add its own files to .gitignore.
REPOSITORY = {
    "$PWD/.git/HEAD": "ref: refs/heads/main\n",
    "$PWD/.git/objects/.keep": "",
    "$PWD/.git/refs/.keep": "",
    "$PWD/.gitignore": ".aider*\n",
}

# Its line editor turns on paste mode, both at the prompt and at a question. Answered questions stay on screen.
IDLE = PASTE_MODE & Cursor(r"^[\w -]*> ")
ASKING = PASTE_MODE & ~IDLE
CHOICES = r"\s*\(\n?Y\n?\)[^:]*\]\n?:"  # (Y)es/(N)o [Yes]:, which a narrow pane breaks anywhere
SUBJECT = r"^(?:(?!.*\]: ).+\n)*"  # what the question is about, in the lines above it
QUESTION = rf"(?P<text>{SUBJECT}.+?)"
TOOL = r"(?:Run shell command|Create new file|Allow edits to file)[^:]*?"
YES, NO = ("y", "Enter"), ("n", "Enter")

VENDOR = Vendor(
    name="aider",
    program=Program("aider", version=r"^aider (\S+)", install="pip install aider-chat"),
    verified=("0.86.2",),
    limits=(
        "Token counts are its own estimates unless it has `--no-stream`, and leave out its calls for commit messages.",
        "A session is a history file that roost keeps. Typed by hand, or given `--chat-history-file`, it has none.",
        "A resume brings back history that `/clear` dropped, and the history does not say which folder it was made in.",
        "In architect mode, the plan that it hands to its editor model shows as a second turn.",
        "It edits files and commits without asking.",
        "An interrupt during a shell command stops only the command, and the turn goes on to its next question.",
    ),
    rehearsal=Rehearsal(
        package=Package("pip", "aider-chat", "bin/aider"),
        env={
            "OPENAI_API_KEY": "fake",
            "OPENAI_API_BASE": "$URL/v1",
            "AIDER_MODEL": "gpt-4o",
            "AIDER_SHOW_MODEL_WARNINGS": "false",
            "AIDER_SHOW_RELEASE_NOTES": "false",
            "AIDER_CHECK_UPDATE": "false",
            "AIDER_ANALYTICS": "false",
            "AIDER_GITIGNORE": "false",
            "AIDER_GIT": "false",
            "LITELLM_LOCAL_MODEL_COST_MAP": "True",
        },
        # Without a fresh price list, it tries to download one at every prompt.
        files={
            ".aider/caches/model_prices_and_context_window.json": json.dumps(
                {"gpt-4o": MODEL, "gpt-4o-mini": MODEL, "gpt-4.1": MODEL}
            )
        },
        model="gpt-4.1",
        refusals=(
            "anthropic-spend-limit",
            "anthropic-balance",
        ),
        tool_prompt="[[say:$REPLY\n```bash\ntouch $FILE\n```]]",
        denied="completed",
        fails=("401",),
        fresh=None,
        compact=None,
        dialog=Setup(env={"AIDER_GIT": None}),
        stock=Setup(
            env=dict.fromkeys(
                (
                    "AIDER_SHOW_MODEL_WARNINGS",
                    "AIDER_SHOW_RELEASE_NOTES",
                    "AIDER_GITIGNORE",
                    "AIDER_GIT",
                )
            ),
            files=REPOSITORY,
        ),
        keyless=Setup(env={"OPENAI_API_KEY": None}),
        skip={"in_a_shell": "Typed by hand, it writes to a history that every aider in the repository shares."},
    ),
    kickoff=FILES,
    task=TaskArgument(others=("-m", "--message", "--msg", "-f", "--message-file", "--load")),
    resume=(*FILES, "--restore-chat-history"),
    model=("--model", "{model}"),
    needs=NEEDS,
    store=STORE,
    stores_steps=True,
    estimates=True,
    idle=IDLE,
    # Every line of a draft starts like the prompt. In the mode `multi`, Enter does not submit.
    ready=IDLE & Cursor(r"^(?!multi)[\w-]*> $") & Screen(r"^(?![\w -]*>).*\n[\w-]*>\Z", last=2),
    busy=~PASTE_MODE & Screen(r"Waiting for \S+\Z", last=1),
    asks=(
        Ask("tool", ASKING & Screen(rf"(?P<text>{SUBJECT}{TOOL}){CHOICES}\Z"), yes=YES, no=NO),
        Ask("auth", ASKING & Screen(rf"^(?P<text>Login to OpenRouter[^:]*?){CHOICES}\Z"), no=NO),
        Ask("question", ASKING & Screen(rf"{QUESTION}{CHOICES}\Z"), yes=YES, no=NO),
        Ask("question", ASKING & Screen(rf"{QUESTION}{CHOICES}.+\Z")),  # someone has begun an answer
    ),
    guard=GUARD,
    failures=(
        Failure("no_key", r"api_key client option must be set|Missing \w+ API Key"),
        Failure("signed_out", r"^litellm\.AuthenticationError"),
        *PROVIDER_LIMITS,
    ),
    interrupt=("C-c",),
    interrupt_gap=2.5,
    composer=Composer(
        spaced="!/", unknown=Screen(r"^Invalid command: (?P<text>/\S+)\n.*\n.*\Z"), settings=".aider.conf.yml"
    ),
    clear=("C-u", "BSpace"),
)
