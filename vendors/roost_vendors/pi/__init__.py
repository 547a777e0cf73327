"""pi. It reports its state by OSC 7501. A stored error ends the turn only if no retry takes it back."""

import json

from roost.vendor import (
    PROVIDER_LIMITS,
    Ask,
    Composer,
    Cursor,
    Extra,
    Failure,
    Fork,
    Images,
    Inbox,
    McpServer,
    Package,
    Program,
    Rehearsal,
    Reports,
    Screen,
    Setup,
    TaskArgument,
    Title,
    Vendor,
)
from roost_vendors.pi.hook import GUARD
from roost_vendors.pi.needs import NEEDS
from roost_vendors.pi.store import STORE


def mcp(server: McpServer) -> Extra:
    settings = {"command": server.command, "args": server.args, "env": dict(server.env), "exposure": "direct"}
    extension = f"export default (pi) => pi.registerMcpServer({json.dumps(server.name)}, {json.dumps(settings)});\n"
    return Extra(args=("--extension", "{folder}/roost.ts"), files={"roost.ts": extension})


# It loads its extensions again for each session, so the place in the file is kept outside this one.
READER = """import fs from "node:fs";
const path = new URL("inbox.jsonl", import.meta.url);
const image = (file) => ({
  type: "image",
  mimeType: "image/" + file.split(".").pop().toLowerCase().replace("jpg", "jpeg"),
  data: fs.readFileSync(file, "base64"),
});
export default (pi) => {
  let watcher;
  const read = () => {
    const unread = fs.readFileSync(path).subarray((globalThis.roostRead ??= 0));
    const whole = unread.subarray(0, unread.lastIndexOf(10) + 1);
    globalThis.roostRead += whole.length;
    for (const { text, images } of whole.toString().split("\\n").filter(Boolean).map((line) => JSON.parse(line)))
      pi.sendUserMessage([{ type: "text", text }, ...images.filter(fs.existsSync).map(image)]);
  };
  pi.on("session_start", () => {
    watcher = fs.watch(path, read).unref();
    read();
  });
  pi.on("session_shutdown", () => watcher?.close());
};
"""
INBOX = Inbox(
    args=("--extension", "{folder}/inbox.ts"),
    files={"inbox.ts": READER},
    line=lambda text, images: {"text": text, "images": images},
    verbatim=True,
)
PROVIDER = {
    "baseUrl": "$URL/v1",
    "api": "openai-completions",
    "apiKey": "fake",
    "models": [{"id": "one", "input": ["text", "image"]}, {"id": "two"}],
}
SETTINGS = {
    "defaultProvider": "scripted",
    "defaultModel": "one",
    "retry": {"baseDelayMs": 200},
    "compaction": {"keepRecentTokens": 100},
}
GATE = """export default (pi) => pi.on("tool_call", async (call, { ui }) =>
  (await ui.confirm("Run this command?", call.input.command)) ? undefined : { block: true, reason: "Denied." });
"""

# It paints its editor, and reports `idle`, before it can submit; the title comes once it can.
IDLE = Reports("idle", "done", "error") & Title(r"^π - ")
FOOTER = r"(?:\n(?!─).*)*\Z"
EDITOR = Screen(r"^─.*\n.*\n─+" + FOOTER)
NO_MODEL = Screen(r"^ Warning: (?P<text>No models available\..*login)") & Screen(r"/0 .* unknown\Z", last=1)
SAYS = r"(?P<text>(?:(?!─).*\n)+?)\n"
MENU, CONFIRM = r"^─+\n\n" + SAYS, r"^─+\n\n(?:(?P<text2>.*)\n(?!\n))?" + SAYS
KEYS = r"(?:(?!─).*\n)*? ↑↓ navigate .*\n(?: .*\n)?\n─+" + FOOTER

VENDOR = Vendor(
    name="pi",
    program=Program(
        "pi",
        version=r"^(\d+\.\d+\.\d+\S*)$",
        help=r"^pi - AI coding assistant",
        install="npm install -g @earendil-works/pi-coding-agent",
    ),
    verified=("1.11.0", "1.10.0"),
    limits=(
        "It never asks before a tool runs, unless an extension makes it.",
        "An extension's question that is taller than the pane hides its choices, and must be answered by hand.",
        "Sessions moved by `--session-dir`, `--agent-dir` or the `sessionDir` setting are not found.",
        "A prompt that a person types to steer a running turn ends that turn as interrupted, and starts another.",
    ),
    rehearsal=Rehearsal(
        package=Package("npm", "@earendil-works/pi-coding-agent", "node_modules/.bin/pi", node=True),
        env={"PI_OFFLINE": "1"},
        files={
            ".pi/agent/models.json": json.dumps({"providers": {"scripted": PROVIDER}}),
            ".pi/agent/settings.json": json.dumps(SETTINGS),
            ".pi/agent/extensions/gate.ts": GATE,
        },
        model="scripted/two",
        refusals=(
            "chatgpt-five-hours",
            "zen-week",
            "anthropic-spend-limit",
            "openrouter-credits",
            "openai-overloaded",
            "openrouter-rate-midway",
        ),
        denied="completed",
        custom=Setup(files={".pi/agent/prompts/check.md": "Check this closely: $ARGUMENTS"}),
        dialog=Setup(files={"$PWD/.pi/settings.json": "{}"}),
        stock=Setup(
            files={
                ".pi/agent/settings.json": json.dumps(SETTINGS | {"retry": {}, "compaction": {}}),
                ".pi/agent/extensions/gate.ts": None,
            }
        ),
        tuned={"compact": "It compacts nothing until a session has 20,000 tokens."},
        keyless=Setup(files={".pi/agent/models.json": None}),
    ),
    kickoff=("--session-id", "{session}"),
    own_kickoff=("--session-id", "--session", "--fork", "--resume", "-r", "--continue", "-c"),
    task=TaskArgument(
        positional=True,
        others=("-p", "--print"),
        switches=(
            "-p",
            "--print",
            "-c",
            "--continue",
            "-a",
            "--approve",
            "-na",
            "--no-approve",
            "--verbose",
            "--offline",
            "--no-extensions",
            "--no-skills",
        ),
    ),
    resume=("--session", "{session}"),  # given an unknown id, `--session-id` would start afresh
    fork=Fork(("--fork", "{source}", "--session-id", "{session}")),
    model=("--model", "{model}"),
    env={"PI_PROGRAM_STATUS": "1"},
    mcp=mcp,
    needs=NEEDS,
    store=STORE,
    stores_steps=True,
    idle=IDLE,
    ready=IDLE & Screen(r"^─+\n\n─+" + FOOTER) & Cursor(r"^ ?$") & ~NO_MODEL,
    # It reports a dialog before it draws it.
    busy=Reports("working") | Reports("blocked") & (EDITOR | ~Screen(r"^─")),
    asks=(
        Ask(
            "tool",
            Reports("blocked") & Screen(CONFIRM + r" → Yes\n   No\n" + KEYS),
            yes=("Enter",),
            no=("Escape",),
        ),
        Ask(
            "trust",
            Screen(MENU + r" → Trust\n.*\n   Trust \(this session only\)\n" + KEYS),
            yes=("Down", "Down", "Enter"),
            no=("Escape",),
        ),
        Ask("auth", IDLE & NO_MODEL),
        Ask("question", Screen(MENU + KEYS), no=("Escape",)),
    ),
    guard=GUARD,
    retrying=Screen(r"^─+ . Retrying \((?P<text>\d+)/\d+\) in "),
    failures=(
        Failure("no_key", r"No API key", fix="Run /login in the pane, or export a key and resume it."),
        Failure("signed_out", r"^401\b"),
        *PROVIDER_LIMITS,
    ),
    quit="/quit",
    composer=Composer(
        # An extension refuses a prompt by taking it, and can only say why in a notice.
        blocked=Screen(r"^ Warning: (?P<text>.+(?:\n (?!Warning: ).+)*)\n+─.*\n\n─+" + FOOTER),
        spaced="/",
        settings="~/.pi/agent/keybindings.json and settings.json",
        images=Images(),
        inbox=INBOX,
    ),
    clear=("C-u", "BSpace"),
)
