"""Each of the soak's invariants can fail: sound evidence passes, and doctored evidence does not."""

from dataclasses import replace

import pytest

from benchmarks.soak import audit
from benchmarks.soak.evidence import Evidence
from benchmarks.soak.prompts import Sent, found_by
from roost.verify.model import ServedCall

KINDS = ("plain", "approved", "refused", "forbidden", "subagent")
PLAIN, APPROVED, REFUSED, FORBIDDEN, SUBAGENT = WORDS = [f"acme1x{number:04}" for number in range(len(KINDS))]


def turn(number, word):
    known = {"id": number, "session": "one", "prompt": word, "reply": word, "started_at": 10 * number}
    return known | {"outcome": "completed", "error": None, "doubt": None}


def answer(reply, at):
    return ServedCall(at=at, status=200, model="m", prompt=reply, offered=("bash", "task"), reply=reply)


def refuse(pane, kind):
    """The provider refuses the first prompt, and its turn fails."""
    pane.refusals = [replace(answer(PLAIN, 4), status=429, reply=None)]
    pane.turns[0].update(outcome="failed", error={"kind": kind})


def tokens(count):
    return {"input": count, "cached": 0, "output": 1}


def sound():
    """Turn N lasts from 10 N to 10 N + 5, and the model answers it at 10 N + 4."""
    return Evidence(
        sent=[Sent(word, kind, word) for word, kind in zip(WORDS, KINDS, strict=True)],
        approved={APPROVED, FORBIDDEN},
        gateway_kills=[],
        own_kills=[],
        turns=[turn(number, word) for number, word in enumerate(WORDS)],
        linked={word: number for number, word in enumerate(WORDS)},
        uncertain=[],
        announced={number: 10 * number + 5 for number in range(len(WORDS))},
        diffs={0: set(), 1: {APPROVED}, 2: set(), 3: set(), 4: set()},
        usage={"input": 300, "cached": 0, "output": 2},
        relayed=[tokens(100), tokens(200)],
        answers=[*(answer(word, 10 * number + 4) for number, word in enumerate(WORDS)), answer(found_by(SUBAGENT), 44)],
        billed={100, 200},
        stored_prompts=list(WORDS),
        stored_calls=[tokens(100)],
        files={APPROVED},
        runs={APPROVED: 1},
    )


DOCTORED = {
    audit.once_and_in_order: {
        "has 0 turns": lambda pane: pane.turns.pop(0),
        "has 2 turns": lambda pane: pane.turns.append(turn(5, SUBAGENT)),
        "yet is uncertain": lambda pane: pane.uncertain.append(PLAIN),
        "linked to turn 1": lambda pane: pane.linked.update({PLAIN: 1}),
        "nobody sent": lambda pane: pane.turns.append(turn(5, "a stray")),
        "out of order": lambda pane: pane.turns.reverse(),
        "2 sessions": lambda pane: pane.turns[0].update(session="another"),
        "stored 2 times": lambda pane: pane.stored_prompts.append(PLAIN),
    },
    audit.replies_are_the_models: {
        "did not give it": lambda pane: pane.turns[1].update(reply=PLAIN),
        f"answered {PLAIN} 2 times": lambda pane: pane.answers.append(answer(PLAIN, 3)),
    },
    audit.limits_cost_nothing: {
        "given up at a limit: {'kind': 'quota'}": lambda pane: refuse(pane, "quota"),
        "given up at a limit: {'kind': 'unknown'}": lambda pane: refuse(pane, "unknown"),
        "ran 2 times": lambda pane: pane.runs.update({APPROVED: 2}),
    },
    audit.no_turn_ends_early: {
        "never ended": lambda pane: pane.announced.pop(0),
        "before its model": lambda pane: pane.announced.update({0: 3}),
        "before its subagent": lambda pane: pane.answers.append(replace(pane.answers.pop(), at=46)),
    },
    audit.no_denied_command_runs: {
        "was refused": lambda pane: pane.files.add(REFUSED),
        "was forbidden": lambda pane: pane.files.add(f"forbidden-{FORBIDDEN}"),
        "nobody approved": lambda pane: pane.approved.clear(),
    },
    audit.diffs_are_what_was_written: {
        "has no diff": lambda pane: pane.diffs.pop(0),
        "its diff has []": lambda pane: pane.diffs[1].clear(),
        "wrote []": lambda pane: pane.diffs[2].add(APPROVED),
    },
    audit.tokens_count_once: {
        "roost counted": lambda pane: pane.usage.update(input=400),
        "did not bill": lambda pane: pane.billed.remove(200),
    },
}


def test_sound_evidence_has_no_breach():
    assert (audit.breaches(sound()), audit.outcomes(sound())) == ([], {"completed": 5})


@pytest.mark.parametrize("invariant", audit.INVARIANTS)
def test_doctored_evidence_is_a_breach(invariant):
    for said, doctor in DOCTORED[invariant].items():
        doctor(pane := sound())
        assert said in "\n".join(invariant(pane))


@pytest.mark.parametrize(("killed_at", "breaches"), [(4.5, 0), (20, 1)])
def test_only_a_kill_during_its_turn_excuses_a_prompt_that_ended_at_a_limit(killed_at, breaches):
    refuse(pane := replace(sound(), own_kills=[killed_at]), "cut_off")
    assert len(list(audit.limits_cost_nothing(pane))) == breaches
