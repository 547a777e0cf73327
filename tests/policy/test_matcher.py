import shlex
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from roost.errors import Invalid
from roost.policy.call import ToolUse
from roost.policy.checking import checked
from roost.policy.verdict import Policy, decide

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
        *("git commit -m push", "pytest() { ls; }; pytest", "git status >/dev/null -s", "cat $FILE"),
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


RULES = Policy(deny=["git push *", "rm -rf *"], protect=[".env", "keys/prod/**"], root="/project", home="/home/me")
HEREDOC = "python3 - <<'PY' 2>&1 | tail -5\nprint(1)\nPY"


def fate(command=None, policy=RULES, **arguments):
    """What becomes of a call that nobody is asked about."""
    verdict = decide(policy, ToolUse("tool", command, arguments))
    return "denied" if verdict.decision == "deny" else "a person's" if verdict.doubt else "runs"


@pytest.mark.parametrize(
    "command",
    [
        *("uv run git push", "npx git push", "poetry run git push", "pnpm exec git push", "proxychains rm -Rf x"),
        *("npx -c 'git push'", "git submodule foreach 'git push'", "git rebase -x 'make && git push' main"),
        *(
            "git $VERB",
            "V=push; git $V",
            "for v in status push; do git $v; done",
            "$GIT push",
            "git pu*",
            "git {push,x}",
        ),
        *(
            "rm $FLAGS x",
            "rm -r$F x",
            "F=-rf; rm $F x",
            'C="git push"; $C',
            "echo git push | sh",
            "echo push | xargs git",
        ),
        *("cat $FILE", "cat .e$(echo nv)", "head $(ls -a | grep env)", "echo -rf x | xargs rm", "rm -{r,f} x"),
    ],
)
def test_what_might_be_denied_is_left_to_a_person(command):
    assert fate(command) == "a person's"


@pytest.mark.parametrize(
    "command",
    [
        *("rm -Rf x", "rm --recursive --force x", "rm --rec -f x", "rm -vidRf x", "RM -rf x", "git --no-pager push"),
        *("git -c a=b -C x push", "uv run bash -c 'git push'", HEREDOC.replace("tail -5", "git push")),
        *(
            "cat .env*",
            "cat .en?",
            "cat .env{,.local}",
            "grep -rn KEY . --include=.env*",
            "rg KEY -g '*.env'",
            "cat .ENV",
        ),
        *(
            "apply_patch <<'EOF'\n*** Begin Patch\n*** Update File: .env\n+x\n*** End Patch\nEOF",
            "cat keys/*/../pro*/a",
        ),
        *("git apply <<E\n--- a/.env\n+++ b/.env\nE", "git -C keys show prod/a", "F=.env; cat $F", "cat $(echo .env)"),
        *("echo .env | xargs cat", "grep KEY .env", "grep -e KEY .env", "grep -f.env x", "grep -A 3 KEY .env"),
        *("jq . .env", "jq -f .env x", "sed -n p .env", "sed -ne p .env", "git commit -m x .env", "echo x >> .env"),
        *("bash <<'E' 2>&1 | tail\ncat .env\nE", "cat <<E 2>&1 | tail\n$(cat .env)\nE", f"{HEREDOC}\ncat .env"),
    ],
)
def test_another_spelling_is_denied_too(command):
    assert fate(command) == "denied"


@pytest.mark.parametrize(
    "command",
    [
        *("echo .env >> .gitignore", "grep --exclude=.env -r KEY .", "grep -r --exclude .env KEY .", HEREDOC),
        *("jq .env package.json", "jq -e .env package.json", "grep -q .env .gitignore", "rg KEY -g '!.env'"),
        *("git --no-pager stash push", "git -C push status", "git -C $DIR status", "git rm -rf --cached build"),
        *("git commit -m .env", "git check-ignore .env", "test -f .env", "find . -not -name .env", "echo git push"),
        *(
            "echo $HOME $PATH",
            "for f in *.py; do cat $f; done",
            'rm -f "$tmp"',
            "rm *.pyc",
            "rm -r $DIR",
            "ls *",
            "ls .*",
        ),
        *("git commit -m \"$(cat <<'E'\nDo not git push\nE\n)\"", 'cd "$(git rev-parse --show-toplevel)" && make'),
        *('"$PY" -m pytest', 'eval "$(ssh-agent)"', "find . -name '*.py' | xargs grep x", "cat $TMPDIR/out", "ls keys"),
        *("cat > a <<E &\nx\nE\nls", "cat <<'E' > a 2>&1; ls\n.env\nE", "find . -name '*.pyc' | xargs rm -f"),
        *("cat .env.example", "grep -rn KEY --include='*.py' .", "cp a.{py,bak}", "find . -exec cat {} +"),
    ],
)
def test_a_harmless_command_runs(command):
    assert fate(command) == "runs"


def test_a_tools_globs_and_folders_count():
    assert [fate(pattern="KEY", glob=glob) for glob in (".env*", "**/.env*", "*.{py,env}", "*.py .env")] == [
        "denied"
    ] * 4
    assert [fate(pattern=".env", glob=glob) for glob in ("*.py", "**/*", "!.env")] == ["runs"] * 3
    assert [fate("cat prod/a", **{key: "keys"}) for key in ("workdir", "directory", "dir_path")] == ["denied"] * 3
    assert (fate(path="keys", glob="prod/*"), fate(path=".", exclude_glob=".env")) == ("denied", "runs")


def test_a_glob_that_spells_nothing_out_goes_by_the_disk(tmp_path):
    (root := tmp_path / "[id]").mkdir()
    policy = Policy(protect=["./token.json"], root=str(root))
    assert fate("cat *.json", policy) == "runs"
    (root / "token.json").touch()
    assert [fate(each, policy) for each in ("cat *.json", "cat *", "cat *.py")] == ["denied", "denied", "runs"]


def test_a_rule_with_no_star_takes_its_options_in_any_spelling_and_no_others():
    policy = Policy(deny=["rm -rf /", "git push"])
    assert [fate(each, policy) for each in ("rm -fR /", "rm -rf /tmp/x", "git push -n")] == ["denied", "runs", "runs"]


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
