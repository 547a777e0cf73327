"""Telling a task from the settings around it, by each CLI's own grammar."""

import shlex

import pytest

from roost.catalog import registry
from roost.panes.starting.task_argument import split, without_task


@pytest.mark.parametrize(
    ("vendor", "given", "settings", "task"),
    [
        ("claude", "'fix the bug'", "", "fix the bug"),
        ("claude", "--permission-mode plan /review --verbose", "--permission-mode plan --verbose", "/review"),
        ("claude", "--dangerously-skip-permissions go", "--dangerously-skip-permissions", "go"),
        ("claude", "--add-dir a b --effort=high go", "--add-dir a b --effort=high", "go"),
        ("claude", "--add-dir a -- '- go'", "--add-dir a", "- go"),
        ("claude", "--new-option value", "--new-option value", ""),
        ("claude", "--new-switch 'its first prompt'", "--new-switch", "its first prompt"),
        ("codex", "-c model=x -s read-only go", "-c model=x -s read-only", "go"),
        ("gemini", "-y fix the bug", "-y", "fix the bug"),
        ("qwen", "-i '- go' --approval-mode plan", "--approval-mode plan", "- go"),
        ("opencode", "folder --prompt=go", "folder", "go"),
        ("aider", "main.py --yes-always", "main.py --yes-always", ""),
    ],
)
def test_a_task_is_told_from_settings(vendor, given, settings, task):
    found = split(registry.vendor(vendor).task, shlex.split(given), "its first prompt")
    assert (found.settings, " ".join(found.task)) == (shlex.split(settings), task)


@pytest.mark.parametrize(
    ("vendor", "given", "settings"),
    [
        ("claude", "-p --effort high go", "--effort high"),
        ("codex", "-i shot.png --search go", "--search"),
        ("qwen", "--core-tools a b -y go", "--core-tools a b -y"),
        ("kimi", "-p go --auto", "--auto"),
        ("aider", "main.py --message go", "main.py"),
    ],
)
def test_a_resume_also_leaves_out_a_task_that_ran_without_a_terminal(vendor, given, settings):
    assert without_task(registry.vendor(vendor).task, shlex.split(given), None) == shlex.split(settings)
