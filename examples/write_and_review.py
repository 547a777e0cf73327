"""goose writes, another agent reviews, and goose answers the review.

    python examples/write_and_review.py "Add a --quiet flag" --reviewer claude

Run it in the project to work on. Whatever an agent asks for is put to you.
"""

import argparse
import os
import sys

from roost.client import Client
from roost.errors import RoostError, TimedOut
from roost.text import inert


def ask(client: Client, pane: str, text: str) -> str:
    """Send a prompt, and return the reply of its own turn."""
    prompt = client.send(pane, text)
    while True:
        try:
            turn = client.turn_of(prompt["id"], timeout=0.5)
        except TimedOut:
            if question := client.pane(pane)["ask"]:
                yes = input(f"{pane} asks:\n{inert(question['text'])}\nAllow? [y/N] ").strip().lower() == "y"
                # Given the id, the answer cannot land on a later question.
                (client.approve if yes else client.deny)(pane, question["id"])
            continue
        if turn is None or turn["reply"] is None:
            raise RoostError(f"{pane} did not finish: {turn and (turn['error'] or turn['outcome'])}.")
        print(f"\n[{pane}]\n{inert(turn['reply'])}")
        return turn["reply"]


def main() -> None:
    parser = argparse.ArgumentParser(description="goose writes, and another agent reviews.")
    parser.add_argument("task")
    parser.add_argument("--reviewer", default="claude")
    options = parser.parse_args()

    client = Client()
    # A pane with an owner is removed when that process ends, however it ends.
    writer = client.create("goose", owner=os.getpid())["name"]
    reviewer = client.create(options.reviewer, owner=os.getpid())["name"]
    summary = ask(client, writer, options.task)
    review = ask(
        client, reviewer, f"Review the uncommitted changes here, and edit nothing. The author says:\n{summary}"
    )
    ask(client, writer, f"Your change was reviewed. Mend what you agree with:\n{review}")


if __name__ == "__main__":
    try:
        main()
    except RoostError as error:
        sys.exit(inert(str(error)))
