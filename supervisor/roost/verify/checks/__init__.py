"""The contract: what must hold for every vendor, in the order in which it is tried. A docstring says what."""

from collections.abc import Callable

from roost.verify.checks import (
    background,
    gateway,
    policy,
    prompts,
    rate_limits,
    sandbox,
    sessions,
    settings,
    starts,
    tool_steps,
    turns,
)
from roost.verify.trial import Trial

Check = Callable[[Trial], None]

INTERACTIVE: tuple[Check, ...] = (
    starts.detect,
    starts.launch,
    sessions.bind,
    turns.turn,
    turns.tokens,
    turns.long_prompt,
    prompts.awkward,
    prompts.custom_command,
    sessions.compact,  # early: its request quotes old prompts, and the model would obey a failure among them
    turns.draft,
    turns.tool,
    turns.approval,
    turns.denial,
    tool_steps.steps,
    turns.quoted_dialog,
    background.subagent,
    background.background_command,
    turns.interrupt,
    turns.failure,
    rate_limits.rate_limit,
    rate_limits.refusals,
    prompts.attachment,
    sessions.resume,
    background.subagent_stopped,
    sessions.new_session,
    sessions.unknown_id,
    sessions.neighbours,
    sessions.by_hand,
    sessions.given_task,
    starts.small_pane,
    starts.in_a_shell,
    starts.mcp,
    gateway.gateway,
    policy.policy,
    sandbox.sandbox,
    settings.customised,
    starts.startup_dialog,
    starts.missing_key,
)
HEADLESS: tuple[Check, ...] = (starts.detect, sessions.headless)
ALL = tuple(dict.fromkeys(INTERACTIVE + HEADLESS))
VITAL = (starts.detect, starts.launch, sessions.bind)  # the others could only time out without these
# The others run on the CLI's stock settings. These need it to ask before a tool, to give up on a refused call without
# minutes of retries, or to have settings of their own.
TUNED = (
    turns.approval,
    turns.denial,
    tool_steps.steps,
    turns.quoted_dialog,
    turns.failure,
    rate_limits.rate_limit,
    rate_limits.refusals,
    starts.small_pane,
    settings.customised,
    starts.startup_dialog,
    starts.missing_key,
)
