"""Rules as plain values: what an agent's settings admit, what a failure is told, and the profile for macOS."""

import re
from dataclasses import replace

import pytest

from repositories import Repository
from roost import config
from roost.catalog import registry
from roost.checkouts.confining import place_of
from roost.errors import Invalid
from roost.sandbox import agents, caches, environment, hints, seatbelt
from roost.sandbox.clone import Clone
from roost.sandbox.confinement import ConfinedFolder, ConfinedProgram, rules_for
from roost.sandbox.engine import SandboxEngine
from roost.sandbox.rules import governing
from roost.system.paths import Paths


@pytest.fixture
def home(tmp_path):
    (tmp_path / "home/shop").mkdir(parents=True)
    return tmp_path / "home"


def write(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def rules_of(home, vendor=None, store=None, **env):
    env |= {"HOME": str(home), "PATH": "/usr/bin", "ROOST_PORT": "20000"}
    agent = agents.agent(registry.vendor(vendor), ["/bin/true"], env, store) if vendor else agents.AgentAccess()
    place = ConfinedFolder(str(home / "shop"), str(home / "shop"), None, config.Sandbox(ports=(5432,)))
    return rules_for(Paths.under(home / "roost"), place, ConfinedProgram(env, agent=agent))


def test_only_the_users_own_settings_name_a_model_or_a_key(home):
    provider = '[model_providers.own]\nbase_url = "http://localhost:8080/v1"\nenv_key = "OWN_KEY"\n'
    write(home / ".codex/config.toml", f'{provider}# base_url = "https://old.test"\n')
    write(home / ".codex/auth.json", '{"base_url": "https://planted.test", "env_key": "GH_TOKEN"}')
    write(home / "shop/.codex/config.toml", 'base_url = "https://project.test"')
    keys = dict.fromkeys(("OWN_KEY", "OPENAI_API_KEY", "GH_TOKEN", "ANTHROPIC_API_KEY"), "x")
    rules = rules_of(home, "codex", str(home / ".codex"), OPENAI_BASE_URL="https://llm.test/v1", **keys)
    assert [host for host in rules.network["models"] if ":" in host] == ["localhost:8080", "llm.test:443"]
    assert (rules.network["ports"], rules.dropped) == ([5432, 8080], ["GH_TOKEN", "ANTHROPIC_API_KEY"])


def test_a_cli_keeps_its_sessions_and_sign_in_and_nothing_that_it_would_run(home):
    wanted = {
        ".claude/projects/a/b.jsonl": "write",
        ".claude/.credentials.json": "write",
        ".claude/settings.json": "copy",
        ".claude.json": "copy",
        ".claude/commands/mine.md": "read",
        ".claude/shell-snapshots/one.sh": "private",
        ".claude/history.jsonl": "private",
        ".codex/auth.json": "private",
        "shop/.claude/settings.local.json": "read",
        "shop/.mcp.json": "read",
        "shop/code.py": "write",
        "roost/state/daemon.sock": "hidden",
    }
    for name in wanted:
        write(home / name)
    rules = rules_of(home, "claude", str(home / ".claude"))
    assert {name: governing(str(home / name), rules.paths).access for name in wanted} == wanted


def test_a_package_managers_settings_lose_their_secrets(home):
    write(home / ".npmrc", "registry=https://me:pw@npm.test/\n//npm.test/:_authToken=decoy\nfund=false\n")
    [text] = (rule.value for rule in caches.paths({"HOME": str(home)}) if rule.access == "text")
    assert text == "registry=https://npm.test/\nfund=false\n"


def test_ordinary_variables_are_not_taken_for_secrets():
    names = (
        "PWD",
        "OLDPWD",
        "GIT_AUTHOR_NAME",
        "GIT_CONFIG_KEY_0",
        "MAX_TOKENS",
        "TOKENIZERS_PARALLELISM",
        "KEYTIMEOUT",
    )
    assert environment.dropped(dict.fromkeys(names, "1"), (), networked=False) == []


@pytest.mark.parametrize(
    ("said", "line"),
    [
        ("cat: {home}/data/set: No such file or directory", 'read = ["~/data/set"]'),
        ("sh: 1: cannot create {home}/data/new: Directory nonexistent", 'write = ["~/data"]'),
        ("touch: cannot touch '/opt/tool/lock': Read-only file system", 'write = ["/opt/tool"]'),
        ("make: linked/set: No such file or directory", 'read = ["~/data"]'),
        ("KeyError: 'GH_TOKEN'", 'env = ["GH_TOKEN"]'),
        ("connect ECONNREFUSED 127.0.0.1:6379", "ports = [6379]"),
        ("connect ECONNREFUSED 127.0.0.1:5432", None),
        ("cannot open {home}/shop/gone: No such file or directory", None),
        ("cannot open {home}/never/there: No such file or directory", None),
    ],
)
def test_a_failure_is_told_what_the_sandbox_kept_out(home, said, line):
    write(home / "data/set")
    (home / "shop/linked").symlink_to(home / "data")
    told = hints.hints(rules_of(home, GH_TOKEN="x"), said.format(home=home), str(home))
    assert re.findall(r"can add `(.*)`", told) == ([line] if line else [])


def test_the_profile_for_macos_says_what_the_rules_say(home):
    """It is only read here, as Seatbelt's documented rule has it: the last match counts."""
    for name in (".ssh/key", ".claude/settings.json", "shop/.envrc", "roost/state/roost.db"):
        write(home / name)
    profile = seatbelt.profile(rules_of(home, "claude", str(home / ".claude")))

    lines = re.findall(r'(?m)^\((allow|deny) ([\w* -]+) (\(with errno ENOENT\) )?\(subpath "(.*)"\)\)$', profile)
    # A rule for a single operation would beat these, whatever their order.
    assert {word for _, what, _, _ in lines for word in what.split()} == {"file-read*", "file-write*"}
    assert all(missing for verb, what, missing, _ in lines if verb == "deny" and "read" in what)

    def allows(operation, name):
        on_it = (line for line in lines if f"{home / name}/".startswith(f"{line[3]}/"))
        return [verb for verb, what, _, _ in on_it if operation in what][-1:] == ["allow"]

    names = (
        ".ssh/key",
        "roost/state/roost.db",
        ".claude/settings.json",
        "shop/.envrc",
        "shop/new",
        ".claude/projects/a",
    )
    assert [allows("file-read", name) for name in names] == [False, False, True, True, True, True]
    assert [allows("file-write", name) for name in names] == [False, False, False, False, True, True]
    assert profile.startswith("(version 1)\n(deny default)") and profile.count("(") == profile.count(")")
    assert {int(port) for port in re.findall(r'remote ip "localhost:(\d+)', profile)} == {5432, *range(20000, 20010)}
    assert "(remote ip)" not in profile


def test_on_macos_a_variable_that_leads_to_tmp_is_moved(home):
    rules = replace(rules_of(home), variables={"OWN_TMPDIR": "/tmp", "OTHER": "1"})
    assert {"TMPDIR", "OWN_TMPDIR", "OTHER"} & seatbelt.variables(rules).keys() == {"TMPDIR", "OWN_TMPDIR"}


def test_on_macos_an_agents_clone_has_the_users_settings(bare):
    shop = Repository(bare, bare.home / "shop")
    shop.git("config", "--global", "credential.helper", "store")
    place = place_of(bare.paths, str(shop.folder), bare.env)
    clone = Clone(place.repository, bare.folder / "clone", SandboxEngine("sandbox-exec", namespaces=False))
    rules = rules_for(bare.paths, place, ConfinedProgram(bare.env, clone=clone))
    settings = shop.git("config", "--list", "--file", f"{rules.variables['GIT_DIR']}/config")
    assert "user.name=Test" in settings and "credential" not in settings


@pytest.mark.parametrize("line", ["ports = [0]", 'ports = ["80"]', 'hosts = ["https://example.com/"]'])
def test_a_bad_grant_is_named(tmp_path, line):
    (file := tmp_path / "config.toml").write_text(f"[sandbox]\n{line}")
    with pytest.raises(Invalid, match=r"is not a (port|host)"):
        config.load(file)
