"""What watching 50 open pull requests takes of GitHub's hourly allowance.

The real gh talks to the tests' stand-in, which counts by GitHub's rules. The hour is not waited for: after each poll
the clock is moved on by as long as roost would have paused.
"""

import asyncio
import sys
import time
from pathlib import Path
from unittest.mock import patch

from benchmarks import rig
from roost.forge.services.finding import connect
from roost.sandbox.launcher import Environment
from roost.verify.stage import Stage

PULLS, CHECKS, INTERVAL, HOUR = 50, 10, 60, 3600
PEOPLE = ("me", "colleague", "reader", "stranger", "reviewer[bot]")
HOURS = {"Nothing new": (0, 0), "5 reviews and a failed job each minute": (5, 1), "50 reviews each minute": (50, 0)}


async def hour(github, stage: Stage, reviews: int, failures: int) -> int:
    """Returns the number of polls. Each pull request begins with its checks, and a review by each person."""
    github.page = 100
    github.sign_in(stage)
    tree = github.git("hash-object", "-t", "tree", "-w", "/dev/null")
    github.git("update-ref", "refs/heads/main", base := github.git("commit-tree", tree, "-m", "First"))
    heads = {}
    for number in range(1, PULLS + 1):
        heads[number] = github.git("commit-tree", tree, "-p", base, "-m", str(number))
        github.git("update-ref", f"refs/heads/b{number}", heads[number])
        github.create({"head": f"me:b{number}", "base": "main", "title": "Work", "body": "", "draft": False})
        for index in range(CHECKS):
            github.check_run(heads[number], f"check {index}", "SUCCESS")
        for line, person in enumerate(PEOPLE, 1):
            github.review(number, "commented", "A remark", [("code", line, "Here")], by=person)

    service, began, passed, minutes = connect(github.repository, Environment(stage.env)), time.time(), 0.0, 0
    polls, logged = 0, set()
    with patch("time.time", lambda: began + passed):
        while passed < HOUR:
            for minute in range(minutes, minutes := int(passed // 60)):
                for index in range(minute * reviews, (minute + 1) * reviews):
                    github.review(index % PULLS + 1, "commented", "More", by=PEOPLE[index % len(PEOPLE)])
                for index in range(minute * failures, (minute + 1) * failures):
                    github.fail_job(heads[index % PULLS + 1], "It failed")
            found = await service.poll(heads)
            said = sum(len(status.comments) for status in found.values())
            assert said == 2 * len(PEOPLE) * PULLS + minutes * reviews, "a poll missed something"
            for check in (each for status in found.values() for each in status.checks):
                if check.state == "failed" and check.id not in logged:
                    assert await service.log(check)
                    logged.add(check.id)
            polls, passed = polls + 1, passed + service.pause(INTERVAL, time.time())
    return polls


def main() -> None:
    sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
    from forge import tools
    from forge.github.descriptions import GraphQL, Rest
    from forge.github.project import Project

    fetched = tools.programs() | tools.descriptions()
    rig.fetch_and_seal()
    descriptions = Rest(fetched["github-rest"]), GraphQL(fetched["github-graphql"])
    rig.header("In the hour", "Polls", "GraphQL points", "REST requests", "Target")
    for name, activity in HOURS.items():
        with Stage() as stage, Project(fetched["gh"], *descriptions) as github:
            polls, counted = asyncio.run(hour(github, stage, *activity)), github.stand_in
            used = (f"{counted.used[each]} ({counted.used[each] / counted.limit:.1%})" for each in ("graphql", "core"))
            rig.row(name, polls, *used, "10% of each")
