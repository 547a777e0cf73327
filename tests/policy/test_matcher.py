import shlex
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from roost.errors import Invalid
from roost.policy.checking import checked
from roost.policy.verdict import Policy, ToolUse, decide

POLICY = Policy(
    allow=["pytest *", "git status", "git diff *", "echo *", "cat *"],
    deny=["rm -rf *", "git push *"],
    protect=[".env", "~/.ssh/**", "secrets/*.key"],
    root="/project",
    home="/home/me",
)
PERMISSIVE = Policy(allow=["*"], deny=["rm -rf *"])


def decision(command, policy=POLICY):
    return decide(policy, ToolUse("shell", command)).decision


@pytest.mark.parametrize(
    "command",
    [
        *(
            "pytest",
            "pytest -x tests/a.py",
            "git status",
            "git  'status'",
            "git diff && pytest -q | cat",
            "pytest *.py",
        ),
        *("pytest 2>&1", "pytest >/dev/null", "(git status; git diff)", 'echo "rm -rf x"', "echo $(git status)"),
        *("cat <<'E'\nrm -rf x\nE", "pytest \\\n -q", "cat .env.example", "git status # rm -rf x"),
    ],
)
def test_allowed(command):
    assert decision(command, POLICY._replace(protect=[])) == "allow"


@pytest.mark.parametrize(
    "command",
    [
        *(
            "git status -s",
            "pytest; ls",
            "pytest > out",
            "pytest >> out",
            "pytest &> out",
            "echo $(ls)",
            "./pytest",
            "",
        ),
        *("PATH=. pytest", "X=1; pytest", "sudo pytest", "$RUN", "pytest 'open", "git stash push", "rm x", "rm -r x"),
        *("git commit -m push", "pytest() { ls; }; pytest", "git status >/dev/null -s", "cat .en*", "cat $FILE"),
        *("cat <<E\n`ls`\nE", "echo ${x:-`ls`}", "git status\r", "cat <<E >out\nx\nE", "pytest >&out"),
    ],
)
def test_left_to_the_person(command):
    assert decision(command) == "ask"


@pytest.mark.parametrize(
    "command",
    [
        *("rm -rf x", "rm -rf", "rm -fr x", "rm -r -f x", "rm x -rf", "git -C other push", "/bin/rm -rf x", "git push"),
        *("\\rm -rf x", "r''m -\"rf\" x", "r\\\nm -rf x", "rm >/dev/null -rf x", "$'\\x72m' -rf x", "rm -rf $DIR"),
        *(
            "find . -exec rm -rf {} +",
            "sudo -u me env A=1 nice -n 5 rm -rf x",
            "echo 'rm -rf x' | sh",
            "rm -rf x; 'open",
        ),
        *("bash <<E\nrm -rf x\nE", "sh <<< 'rm -rf x'", "cat <<E\n`rm -rf x`\nE", "env -S 'rm -rf x'"),
        *(
            "cat .env",
            "cat sub/.env",
            "echo x > .env",
            "cat < .env",
            "cat --file=.env",
            "cat $HOME/.ssh/id",
            "ls ~/.ssh",
        ),
        *("cd ~ && cat .ssh/id", "cat secrets/a.key", "cat ../project/secrets/a.key", "sh -c 'cat .env'", ". .env"),
    ],
)
def test_denied(command):
    assert decision(command) == "deny"


def test_a_protected_path_is_found_in_any_tools_arguments_and_through_a_link(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / ".env")
    patch = "*** Begin Patch\n*** Update File: a/.env\n+x\n*** End Patch"
    for arguments in (
        {"file_path": "/project/.env"},
        {"edits": [{"path": "~/.ssh/config"}]},
        {"input": patch},
        {"filePath": "link"},
    ):
        assert decide(POLICY, ToolUse("edit", None, arguments, str(tmp_path))).decision == "deny"
    assert decide(POLICY, ToolUse("write", None, {"path": ".gitignore", "file_text": ".env"})).decision == "ask"


def test_what_was_cut_or_is_past_a_limit_is_never_allowed():
    deep = "echo " + "$(echo " * 5000 + ")" * 5000
    assert decide(PERMISSIVE, ToolUse("shell", "ls", whole=False))[::3] == ("ask", True)
    assert decide(PERMISSIVE._replace(always=["ls"]), ToolUse("shell", "ls", whole=False)).decision == "ask"
    assert decide(PERMISSIVE, ToolUse("shell", "echo " + "x " * 200_000))[::3] == ("ask", True)
    assert decide(PERMISSIVE, ToolUse("shell", "eval " * 150 + "ls"))[::3] == ("ask", True)
    assert decision(f"{deep}; rm -rf x", PERMISSIVE) == "deny"


def test_always_is_for_that_very_command_and_yields_to_a_denial():
    policy = POLICY._replace(always=["ls * > out", "git push"])
    assert [decision(each, policy) for each in ("ls * > out", "ls x > out", "git push")] == ["allow", "ask", "deny"]


# Each makes, from a script, another that runs it.
SEEN_THROUGH = [
    *(
        lambda s, t=t: t.replace("@", s)
        for t in ("true && { @\n}", "false || ( @\n)", "echo a | { @\n}", "echo $( @\n)")
    ),
    *(lambda s, t=t: t.replace("@", s) for t in ('echo "$( @\n)"', "cat <( @\n)", "if true; then @\nfi", "X=$( @\n)")),
    *(
        lambda s, t=t: t.replace("@", s)
        for t in ("for a in 1; do @\ndone", "true\n@", "! ( @\n)", "echo ${Y:-$( @\n)}")
    ),
    *(
        lambda s, t=t: t.replace("@", shlex.quote(s))
        for t in ("sh -c @", "/bin/bash -ec @", "eval @", "env A=1 sh -c @")
    ),
    *(lambda s, t=t: t.replace("@", shlex.quote(s)) for t in ("echo a | xargs sh -c @", "timeout 9 nohup bash -c @")),
]
OBSCURE = [
    *(
        lambda s, t=t: t.replace("@", shlex.quote(s))
        for t in ("echo @ | sh", 'S=@; eval "$S"', "bash <<< @", "trap @ EXIT")
    ),
    *(
        lambda s, t=t: t.replace("@", shlex.quote(s))
        for t in ('sh -c "$(echo @)"', ". <(echo @)", 'sh -c \'"$0" -c "$1"\' sh @')
    ),
    lambda s: "echo `" + s.replace("\\", "\\\\").replace("`", "\\`") + "`",
]
PLAINLY = ["rm -rf x", "'rm' \"-rf\" x", "env rm -rf x", "command rm -fr x", "A=1 rm -rf x", "echo x | xargs rm -rf"]
SLYLY = ["$(echo rm) -rf x", "rm $(echo -rf) x", "{rm,-rf,x}", "echo -rf x | xargs rm", "R=rm; $R -rf x", "rm -{r,f} x"]


def wrapped(command, wrappers):
    for wrapper in wrappers:
        command = wrapper(command)
    return command


@settings(max_examples=400)
@given(st.sampled_from(PLAINLY), st.lists(st.sampled_from(SEEN_THROUGH), max_size=4))
def test_a_denial_sees_through_wrapping(command, wrappers):
    assert decision(wrapped(command, wrappers), PERMISSIVE) == "deny"


@settings(max_examples=600)
@given(st.sampled_from(PLAINLY + SLYLY), st.lists(st.sampled_from(SEEN_THROUGH + OBSCURE), max_size=5))
def test_no_way_of_wrapping_a_denied_command_is_allowed(command, wrappers):
    assert decision(wrapped(command, wrappers), PERMISSIVE) != "allow"


def test_the_wrappers_do_run_what_they_wrap(tmp_path):
    for wrapper in SEEN_THROUGH + OBSCURE:
        (tmp_path / "x").mkdir()
        subprocess.run(["bash", "-c", wrapper("rm -rf x")], cwd=tmp_path, capture_output=True)
        assert not (tmp_path / "x").exists(), wrapper("rm -rf x")


@given(st.text(st.sampled_from("rm -f'\"\\$`(){}<>|&;\n#=*\0é\udc80E"), max_size=40))
def test_any_text_gets_a_decision(text):
    assert decision(text) in ("ask", "deny")


@pytest.mark.parametrize("rule", ["", "  ", "echo 'open", "Bash(git push:*)", "curl * | sh", "a\nb", "''"])
def test_a_bad_rule_is_refused_by_name(rule):
    with pytest.raises(Invalid) as refusal:
        checked({"deny": ["ls", rule]})
    assert f"{rule!r} in `policy.deny`" in str(refusal.value)
