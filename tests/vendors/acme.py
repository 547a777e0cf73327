"""The invented CLI of docs/adding-a-vendor.md."""

import json
import os
import subprocess
import sys
import tty
import uuid
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import urlopen

SHELL = {"type": "function", "function": {"name": "shell"}}
SESSION = sys.argv[2] if sys.argv[2:] else uuid.uuid4()


def read_line(prompt):
    """A line editor that knows bracketed paste and Backspace."""
    print(f"\x1b[?2004h{prompt}", end="", flush=True)
    line = ""
    while (key := sys.stdin.read(1)) not in ("\r", "\n") or line.count("\x1b[200~") > line.count("\x1b[201~"):
        line = line[:-1] if key == "\x7f" else line + (key or sys.exit())
        print("\b \b" if key == "\x7f" else key, end="", flush=True)
    print()
    return line.replace("\x1b[200~", "").replace("\x1b[201~", "")


def store(**record):
    path = Path.home() / ".acme" / f"{SESSION}.jsonl"
    path.parent.mkdir(exist_ok=True)
    with path.open("a") as transcript:
        print(json.dumps(record), file=transcript)


def call(messages):
    body = json.dumps({"model": "acme", "messages": messages, "tools": [SHELL]}).encode()
    with urlopen(os.environ["ACME_URL"] + "/chat/completions", body) as response:
        answer = json.load(response)
    message, used = answer["choices"][0]["message"], answer["usage"]
    usage = {
        "in": used["prompt_tokens"],
        "cached": used["prompt_tokens_details"]["cached_tokens"],
        "out": used["completion_tokens"],
    }
    store(role="assistant", id=answer["id"], text=message["content"], tool="tool_calls" in message, usage=usage)
    print(message["content"])
    return message


def turn(prompt):
    store(role="user", text=prompt)
    messages = [{"role": "user", "content": prompt}]
    while "tool_calls" in (message := call(messages)):
        command = json.loads(message["tool_calls"][0]["function"]["arguments"])["command"]
        result = subprocess.getoutput(command) if read_line(f"Run {command}? [y/n] ") == "y" else "Denied."
        messages += [message, {"role": "tool", "content": result}]


if __name__ == "__main__":
    if sys.argv[1:] == ["--version"]:
        sys.exit(print("acme 1.4.2"))
    tty.setcbreak(0)
    while (line := read_line("acme> ")) != "/exit":
        try:
            turn(line)
        except HTTPError as error:
            store(role="error", text=f"{error.code} {error.reason}")
        except KeyboardInterrupt:
            print()
