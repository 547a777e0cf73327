"""What goose shows of a call that it has not yet stored."""

import pytest

from roost import matching
from roost_vendors.goose import CALLING

RULE = "  " + "─" * 40
SHELL = f"Running it.\n{RULE}\n  ▸ shell\n    command: make"
ASKED = '\n\n\n  Tool approval request\n    {\n      "tool_name": "shell"\n    }\n\n◇  Allow?\n│  Allow\n│'
SCROLLED = (
    '      "tool_name": "shell",\n      "arguments": {\n        "command": "make"\n      }\n    }\n\n◇  Allow?\n│'
)


@pytest.mark.parametrize(
    ("screen", "call"),
    [
        (SHELL, "shell\nmake"),
        (f"{SHELL}\nmake install ...\n\n⠛ cc -c a.c", "shell\nmake\nmake install ..."),
        (f"{SHELL}{ASKED}\n⠙ cc -c a.c", "shell\nmake"),
        (f"{SHELL}\n\n    (no output)\n{RULE}\n  ▸ write\n    path a.txt\n    content: x\ny", "write\na.txt"),
        (SCROLLED, "shell\nmake"),
        (f"{SHELL}\n\n\n  Tool approval request\n    {{\n{SCROLLED}", "shell\nmake"),
        (f"{SCROLLED}\n    (no output)", None),
        (f"{SHELL}\n\n    (no output)", None),
        (f"{SHELL}{ASKED}\n    (no output)", None),
        (f"{SHELL}\n\n    ok\n◒  Thinking...  (Ctrl+C to interrupt)", None),
    ],
)
def test_a_call_is_running_until_its_result_shows(screen, call):
    assert matching.match(CALLING.form, matching.Sight(screen.split("\n"))) == call
