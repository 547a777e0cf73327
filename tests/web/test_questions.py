"""Whole questions in Chromium, on the real claude."""

import json
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from roost.catalog import registry
from roost.verify.stage import Stage
from support import Roost
from web.answering import answer
from web.browsing import button

pytestmark = pytest.mark.contract


def asked(text, *labels, multiple=False):
    options = [{"label": label, "description": f"About {label}"} for label in labels]
    return {"question": text, "header": "Choice", "options": options, "multiSelect": multiple}


@pytest.fixture(scope="module")
def shared(real):
    with Stage({"claude": real("claude")}) as stage:
        yield Roost(stage)


def test_options_a_diff_and_a_reason(roost, paired):
    def call(tool, **arguments):
        return roost.client.send("api", f"[[tool:{tool} {json.dumps(arguments)}]] [[echo:]]")

    roost.new("api", "claude", args=list(registry.vendor("claude").rehearsal.args))
    page, colour = paired(), asked("Which colour?", "Red", "Blue")
    prompt = call("AskUserQuestion", questions=[colour])
    answer(page, "Blue About Blue")
    assert '"Blue"' in roost.turn_of(prompt)["reply"]

    prompt = call("AskUserQuestion", questions=[colour, asked("Which sizes?", "Small", "Large", multiple=True)])
    page.get_by_role("checkbox", name="Small").tap()
    page.get_by_role("checkbox", name="Large").tap()
    page.get_by_label("Your own answer").fill("Green")
    answer(page, "Answer")
    reply = roost.turn_of(prompt)["reply"]
    assert '"Green"' in reply and "Small, Large" in reply

    lines = [f"<b>line {number}</b>" for number in range(60)]
    prompt = call("Write", file_path=str(roost.project / "new.html"), content="\n".join(lines) + "\n")
    expect(page.locator(".line.added")).to_have_text(lines)
    answer(page, "Deny with a reason…")
    page.get_by_label("What the agent is told").fill("Use Markdown.")
    button(page.get_by_role("dialog"), "Deny").tap()
    roost.turn_of(prompt)
    roost.shows("api", "Use Markdown.")
    assert not (roost.project / "new.html").exists()


def test_a_plan_is_read_as_markdown_and_approved(roost, paired):
    roost.new("api", "claude", args=["--permission-mode", "plan"])
    roost.ask("api", "[[say:hello]]")
    plan = Path(re.findall(rb'[^ "`]*/\.claude/plans/[\w-]+\.md', b"".join(roost.model.bodies))[-1].decode())
    plan.parent.mkdir(exist_ok=True)
    plan.write_text("# The plan\n\n" + "".join(f"{number}. Step <i>{number}</i>\n" for number in range(1, 41)))
    prompt = roost.client.send("api", "[[tool:ExitPlanMode {}]] [[say:planned]]")
    page = paired()
    expect(page.get_by_role("heading", name="The plan")).to_be_visible()
    expect(page.get_by_role("listitem")).to_have_text([f"Step <i>{number}</i>" for number in range(1, 41)])
    answer(page, "Approve")
    assert roost.turn_of(prompt)["reply"] == "planned"
