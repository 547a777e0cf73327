"""The invented CLI of docs/adding-a-vendor.md."""

import json
import os
import readline  # noqa: F401 (it gives `input` bracketed paste and line editing)
import subprocess
import sys
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import urlopen

SHELL = {"type": "function", "function": {"name": "shell"}}


def store(**record):
    path = Path.home() / ".acme" / f"{sys.argv[2]}.jsonl"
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
        result = subprocess.getoutput(command) if input(f"Run {command}? [y/n] ") == "y" else "Denied."
        messages += [message, {"role": "tool", "content": result}]


if __name__ == "__main__":
    if sys.argv[1] == "--version":
        sys.exit(print("acme 1.4.2"))
    while (line := input("acme> ")) != "/exit":
        try:
            turn(line)
        except HTTPError as error:
            store(role="error", text=f"{error.code} {error.reason}")
        except KeyboardInterrupt:
            print()
