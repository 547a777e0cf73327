"""Questions and the policy on each real CLI that `--vendors` names. Its tests share one pane."""

import json
import re
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from roost.catalog import registry
from roost.errors import Conflict, Invalid
from roost.verify.stage import Stage
from support import Roost, eventually

pytestmark = pytest.mark.contract

RULES = '[policy]\nallow = ["touch allowed*", "python3 -c 1"]\ndeny = ["touch denied*"]\nprotect = [".env"]\n'
COLOURS = [{"label": "Red", "description": "warm"}, {"label": "Blue", "description": "cold"}]
SIZES = [{"label": size, "description": "a size"} for size in ("Small", "Medium", "Large")]
ASKED = [
    {"question": "Which colour?", "header": "Colour", "options": COLOURS, "multiSelect": False},
    {"question": "Which sizes?", "header": "Size", "options": SIZES, "multiSelect": True, "multiple": True},
]
QUESTION_TOOLS = {"claude": "AskUserQuestion", "qwen": "ask_user_question", "opencode": "question", "kilo": "question"}
WRITE_TOOLS = {
    "claude": ("Write", "file_path", "content"),
    "qwen": ("write_file", "file_path", "content"),
    "copilot": ("create", "path", "file_text"),
    "pi": ("write", "path", "content"),
}


def only(vendors):
    def mark(test):
        test.vendors = vendors
        return test

    return mark


def pytest_generate_tests(metafunc):
    named = filter(None, metafunc.config.getoption("vendors").split(","))
    guards = {name: registry.vendor(name).guard for name in named}
    names = [name for name, guard in guards.items() if guard.blocks and "deny" in guard.hook.replies]
    metafunc.parametrize(
        "live",
        [name for name in names if name in getattr(metafunc.function, "vendors", names)],
        indirect=True,
        scope="module",
    )


@pytest.fixture(scope="module")
def live(request, real):
    with Stage({request.param: real(request.param)}) as stage:
        roost = Roost(stage)
        roost.vendor = request.param
        stage.paths.config.write_text(RULES)
        roost.new("a", request.param, args=list(registry.vendor(request.param).rehearsal.args), size=[100, 30])
        yield roost


@pytest.fixture(autouse=True)
def screen_on_failure(live):
    yield
    print(live.client.screen("a")["text"], live.client.pane("a"), live.paths.log.read_text()[-2000:], sep="\n")
    if live.client.pane("a")["state"] != "idle":
        live.client.keys("a", ["Escape"])


def asking(live, text):
    prompt = live.client.send("a", text)
    return prompt, live.wait("a", "awaiting_input")["ask"]


def tool(name, **arguments):
    return f"[[tool:{name} {json.dumps(arguments).replace(']', '] ')}]]"


def heard(live, words):
    eventually(
        lambda: any(words in f"{call.prompt} {call.reply}" for call in live.model.calls), f"{words!r} to be told"
    )
    eventually(lambda: (pane := live.client.pane("a"))["state"] == "idle" and not pane["queued"])


def test_a_command_taller_than_the_pane_is_shown_whole_and_approved_once(live):
    command = "\n".join(f"touch tall{line}" for line in range(45))
    prompt, ask = asking(live, f"[[run:{command}]] [[say:made]]")
    assert (ask["kind"], ask["command"], ask["whole"]) == ("tool", command, True)
    assert live.client.pane("a")["guard"] == "hook"
    with ThreadPoolExecutor(2) as pool:
        answers = [pool.submit(live.client.approve, "a") for _ in range(2)]
    assert sorted(type(each.exception()).__name__ for each in answers) == ["Conflict", "NoneType"]
    assert live.turn_of(prompt)["reply"] == "made"
    assert (live.project / "tall44").exists()


def test_the_model_is_told_the_reason_for_a_denial(live):
    _, ask = asking(live, "[[run:touch unwanted]] [[echo:]]")
    live.client.deny("a", ask["id"], reason="[[say:use the other file]]")
    heard(live, "use the other file")
    assert not (live.project / "unwanted").exists()


def test_rules_answer_with_nobody_asked(live):
    turn = live.ask("a", "[[run:touch allowed1]] [[run:touch denied1]] [[run:touch .env]] [[echo:]]")
    assert (turn["outcome"], "protects `.env`" in turn["reply"]) == ("completed", True)
    assert [(live.project / name).exists() for name in ("allowed1", "denied1", ".env")] == [True, False, False]
    assert [(each["decision"], each["by"], each["rule"]) for each in live.client.audit("a")[-3:]] == [
        ("allow", "policy", "touch allowed*"),
        ("deny", "policy", "touch denied*"),
        ("deny", "policy", ".env"),
    ]


def test_always_holds_for_that_command_and_each_call_has_its_own_id(live):
    prompt, first = asking(live, "[[run:touch again]] [[run:touch again]] [[run:touch other]] [[say:thrice]]")
    live.client.approve("a", first["id"], always=True)
    second = live.wait("a", "awaiting_input")["ask"]
    assert second["command"] == "touch other"
    with pytest.raises(Conflict):
        live.client.approve("a", first["id"])
    live.kill_daemon()
    assert live.wait("a", "awaiting_input")["ask"] == second
    live.client.approve("a", second["id"])
    assert live.turn_of(prompt)["reply"] == "thrice"


def test_an_answer_by_hand_wins(live):
    prompt, first = asking(live, "[[run:touch hand1]] [[run:touch hand2]] [[say:both]]")
    yes = next(ask.yes for ask in registry.vendor(live.vendor).asks if ask.kind == "tool" and ask.yes)
    eventually(lambda: "ask:" in str(live.client.explain("a")["facts"]))
    time.sleep(registry.vendor(live.vendor).asks[0].deaf)
    live.client.keys("a", list(yes))
    second = eventually(lambda: (ask := live.client.pane("a")["ask"]) and ask["id"] != first["id"] and ask)
    assert second["command"] == "touch hand2"
    with pytest.raises(Conflict):
        live.client.deny("a", first["id"])
    live.client.approve("a", second["id"])
    assert live.turn_of(prompt)["reply"] == "both"


def test_a_selection_that_a_person_has_moved_does_not_change_the_answer(live):
    prompt, ask = asking(live, "[[run:touch moved]] [[say:moved]]")
    eventually(lambda: "ask:" in str(live.client.explain("a")["facts"]))
    live.client.keys("a", ["Left"] if live.vendor in ("opencode", "kilo") else ["Down", "Down"])
    try:
        eventually(lambda: live.client.pane("a")["ask"]) and live.client.approve("a", ask["id"])
    except Conflict:
        live.client.keys("a", ["Up", "Up", "Enter"])
    assert live.turn_of(prompt)["reply"] == "moved"
    assert (live.project / "moved").exists()


@only(WRITE_TOOLS)
def test_a_long_edit_is_shown_as_a_diff(live):
    name, path, content = WRITE_TOOLS[live.vendor]
    lines = [f"line {number}" for number in range(60)]
    prompt, ask = asking(live, tool(name, **{path: str(live.project / "long.txt"), content: "\n".join(lines)}))
    assert (ask["whole"], ask["text"].endswith("long.txt")) == (True, True)
    assert "\n".join(f"+{line}" for line in lines) in ask["detail"]
    live.client.approve("a", ask["id"])
    assert live.turn_of(prompt)["outcome"] == "completed"
    assert (live.project / "long.txt").read_text().splitlines() == lines


@only(QUESTION_TOOLS)
@pytest.mark.parametrize(("choices", "text", "told"), [(["blue", 3, 5], None, "Blue"), ([3, 5], "Mauve", "Mauve")])
def test_questions_take_choices_and_words(live, choices, text, told):
    asked = [
        {key: value for key, value in each.items() if key != "multiple" or live.vendor in ("opencode", "kilo")}
        for each in ASKED
    ]
    prompt, ask = asking(live, tool(QUESTION_TOOLS[live.vendor], questions=asked) + " [[echo:]]")
    assert [option["label"] for option in ask["options"]] == ["Red", "Blue", "Small", "Medium", "Large"]
    with pytest.raises(Invalid, match="Which sizes"):
        live.client.answer("a", "Red")
    live.client.answer("a", *choices, text=text, ask=ask["id"])
    reply = live.turn_of(prompt)["reply"]
    assert (told in reply, "Small, Large" in reply) == (True, True), reply


@only(["codex", "copilot", "qwen"])
@pytest.mark.parametrize(("choices", "text"), [(["Blue"], None), ([], "Enter")])
def test_a_form_is_filled_in_by_keys(live, choices, text):
    schema = {"properties": {"colour": {"type": "string", "enum": ["Red", "Blue"]}}}
    calls = {
        "codex": tool(
            "request_user_input", questions=[{"id": "c", "header": "C", "question": "Which?", "options": COLOURS}]
        ),
        "copilot": tool("ask_user", message="Which?", requestedSchema=schema),
        "qwen": tool("ask_user_question", questions=ASKED[:1]),
    }
    if live.vendor == "codex" and "Plan mode" not in live.client.screen("a")["text"]:
        live.ask("a", "/plan")
    prompt, ask = asking(live, f"{calls[live.vendor]} [[echo:]]")
    assert [option["label"] for option in ask["options"]] == ["Red", "Blue"]
    live.client.answer("a", *choices, text=text)
    assert (text or "Blue") in live.turn_of(prompt)["reply"]


@only(["claude"])
def test_subagents_in_the_background_ask_one_after_the_other(live):
    commands = ["\n".join([*(f"touch same{line}" for line in range(40)), f"touch {last}"]) for last in ("one", "two")]
    tasks = (json.dumps(f"[[run:{command}]]").replace("[", r"\u005b").replace("]", r"\u005d") for command in commands)
    prompt, first = asking(live, "".join(f'[[tool:Agent {{"description": "d", "prompt": {task}}}]]' for task in tasks))
    live.client.approve("a", first["id"])
    second = live.wait("a", "awaiting_input")["ask"]
    live.client.deny("a", second["id"])
    live.turn_of(prompt)
    assert sorted([first["command"], second["command"]]) == commands
    assert [(live.project / ask["command"].split()[-1]).exists() for ask in (first, second)] == [True, False]


@only(["claude"])
def test_a_plan_is_shown_and_approved(live):
    told = live.ask("a", f"{tool('EnterPlanMode')} {tool('ExitPlanMode', plan='x')} [[echo:]]")["reply"]
    file = Path(re.search(r"/\S+/plans/\S+\.md", told)[0])
    plan = "# Tidy up\n\n" + "\n".join(f"{step}. Do step {step}." for step in range(1, 50))
    prompt, ask = asking(
        live, tool("Write", file_path=str(file), content=plan) + tool("ExitPlanMode") + " [[say:planned]]"
    )
    assert (ask["kind"], ask["detail"]) == ("plan", plan)
    live.client.approve("a", ask["id"])
    assert live.turn_of(prompt)["reply"] == "planned"
