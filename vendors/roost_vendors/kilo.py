"""Kilo, a fork of OpenCode with the same store and screen. It deletes a failed call's message at the next prompt."""

from dataclasses import replace

from roost.vendor import Ask, Background, Program
from roost_vendors import opencode
from roost_vendors.opencode.hook import guard_by
from roost_vendors.opencode.needs import needs_of
from roost_vendors.opencode.store import store_of

VENDOR = replace(
    opencode.VENDOR,
    name="kilo",
    program=Program("kilo", version=r"^(\d+\.\d+\.\d+\S*)$", install="npm install -g @kilocode/cli"),
    verified=("7.7.7",),
    limits=(
        "It runs some commands unasked, among them `mv` and `cp`, unless its `permission` setting says otherwise.",
        "Without its hook, `approve` takes the selected answer, which is `Allow once` unless a person has moved it.",
        "The tokens of title calls and of interrupted calls are not stored.",
        "On a busy machine it would ask whether to turn off its slow snapshots. roost has it wait for them instead.",
    ),
    rehearsal=replace(
        opencode.rehearsal(
            "kilo",
            "@kilocode/cli",
            "@kilocode/plugin",
            KILO_TELEMETRY_LEVEL="off",
            KILO_DISABLE_SESSION_INGEST="1",
            KILO_SESSION_RETRY_LIMIT="1",
        ),
        subagent='[[tool:task {"description": "d", "subagent_type": "general",'
        ' "background": true, "prompt": "$TASK"}]]',
        background='[[tool:background_process {"action": "start", "command": "$COMMAND"}]]',
        fails=("401", "429", "500", "quota"),
    ),
    env={
        "KILO_NO_DAEMON": "1",  # or a server that is already running takes the turns
        "KILO_SNAPSHOT_TRACK_TIMEOUT_MS": "3600000",  # or ten slow seconds stop a turn at a question
    },
    mcp=opencode.mcp_by("KILO_CONFIG_CONTENT"),
    needs=needs_of("kilo", "@kilocode/plugin", "api.kilo.ai"),
    background=Background(interrupted=True),
    store=store_of("kilo"),
    asks=(
        Ask("tool", opencode.PERMISSION, yes=("Enter",), no=("Escape", "Enter")),  # Esc only opens a box for a reason
        *opencode.VENDOR.asks[1:],
    ),
    guard=guard_by("KILO_CONFIG_CONTENT"),
    failures=opencode.failures("kilo"),
)
