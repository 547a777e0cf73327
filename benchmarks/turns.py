"""How soon roost knows, on the real CLIs. Every latency counts from the scripted model's last byte."""

import itertools
import subprocess
import time
from statistics import median

from benchmarks import rig
from roost.verify.stage import Stage

ROUNDS = 20
WORDS = (f"word{number:05}" for number in itertools.count())


def send_and_wait(stage: Stage) -> float:
    word = next(WORDS)
    command = [stage.bin / "roost", "send", "goose", f"[[think:0.2]] [[say:{word}]]", "--wait"]
    printed = subprocess.check_output(command, env=stage.env, text=True)
    returned = time.time()
    assert printed == f"{word}\n"
    return returned - rig.last_byte(stage, word)


def approval(stage: Stage, listener: rig.Listener) -> float:
    """The dialog is drawn after the last byte of the tool call, so this is an upper bound."""
    word = next(WORDS)
    prompt = stage.client.send("goose", f"[[run:echo {word}]]")
    delay = listener.when(lambda event: event["data"].get("state") == "awaiting_input") - rig.last_byte(stage, word)
    stage.client.deny("goose")
    stage.client.turn_of(prompt["id"], timeout=rig.PATIENCE)
    return delay


def listing(stage: Stage) -> float:
    began = time.perf_counter()
    subprocess.check_output([stage.bin / "roost", "ls"], env=stage.env)
    return time.perf_counter() - began


def turn_event(stage: Stage, listener: rig.Listener, pane: str) -> float:
    word = next(WORDS)
    stage.client.send(pane, f"[[think:0.2]] [[say:{word}]]")
    ended = listener.when(lambda event: event["kind"] == "turn.ended" and event["data"]["excerpt"] == word)
    return ended - rig.last_byte(stage, word)


def milliseconds(samples: list[float]) -> str:
    return f"{1000 * median(samples):.0f} ms"


def main() -> None:
    executables = rig.fetch_and_seal("goose", "claude", "codex")
    with Stage(executables) as stage:
        rig.start(stage, "goose", "goose")
        listener = rig.Listener(stage)
        rig.header("Older messages in goose's store", "`send --wait` returns", "Approval flagged", "`roost ls`")
        for older, added in ((0, 0), (50_000, 50_000), (500_000, 450_000)):
            if added:
                rig.fill_goose_store(stage, added)
            measures = (lambda: send_and_wait(stage), lambda: approval(stage, listener), lambda: listing(stage))
            rig.row(f"{older:,}", *(milliseconds([measure() for _ in range(ROUNDS)]) for measure in measures))
        print()
        rig.header("Last byte to the turn's event", "Median", "Slowest")
        for vendor in executables:
            rig.start(stage, vendor, f"{vendor}-timed")
            delays = [turn_event(stage, listener, f"{vendor}-timed") for _ in range(ROUNDS)]
            rig.row(vendor, milliseconds(delays), milliseconds([max(delays)]))
            stage.client.remove(f"{vendor}-timed")
        listener.close()
