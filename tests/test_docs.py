"""The manual stays true: its links lead somewhere, its examples are accepted, and it leaves nothing out."""

import re
import shlex
import tomllib
import typing
from collections.abc import Mapping
from pathlib import Path

import click
import pytest
from packaging.version import Version

import roost
from roost import config
from roost.checkouts import project
from roost.cli.commands import cli
from roost.system.paths import Paths

ROOT = Path(__file__).parents[1]
MANUAL = {path: path.read_text() for path in sorted(ROOT.glob("docs/*.md"))}
PAGES = {path: path.read_text() for path in (ROOT / "README.md", ROOT / "CHANGELOG.md")} | MANUAL
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
PLACEHOLDER = re.compile(r"[A-Z][A-Z-]*")  # such as PANE

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda path: str(path.relative_to(ROOT)))


def prose(page):
    return FENCED.sub("", PAGES[page])


def blocks(page, *languages):
    return [text for language, text in FENCED.findall(PAGES[page]) if language in languages]


def links(page):
    targets = re.findall(r'\]\(([^)\s]+)\)|(?:src|href)="([^"]+)"', prose(page))
    return [target for target in map("".join, targets) if "://" not in target]


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def calls_in(line):
    """The arguments of each `roost` in a line of shell."""
    words = shlex.shlex(re.sub(r'"\$\(|\)"', " ; ", line), posix=True, punctuation_chars=";&|>")
    words.whitespace_split = True
    commands = [[]]
    for word in words:
        if set(word) <= set(";&|>"):
            commands.append([])
        else:
            commands[-1].append(word)
    return [command[command.index("roost") + 1 :] for command in commands if "roost" in command]


def parse(words, *, whole):
    """As the command line does, but nothing is run. Unless it is `whole`, arguments and values may be left out."""
    command, context = cli, None
    while True:
        context = command.make_context(command.name, list(words), context)
        if not isinstance(command, click.Group):
            return
        words = command.make_parser(context).parse_args(list(words))[1]
        if not words:
            return
        _, command, words = command.resolve_command(context, words)
        if not whole and not (words and isinstance(command, click.Group)):
            flags = {word for word in words[: [*words, "--"].index("--")] if re.match(r"--?\w", word)}
            if unknown := flags - {*flags_of(command), "--help"}:
                raise click.NoSuchOption(unknown.pop())
            return


def flags_of(command):
    return [flag for each in command.params for flag in (*each.opts, *each.secondary_opts) if flag.startswith("-")]


def commands(group=cli, path="roost"):
    for name in group.list_commands(None):
        if not (command := group.get_command(None, name)).hidden and name != "list":  # which is a group's default
            if not isinstance(command, click.Group) or command.invoke_without_command:
                yield f"{path} {name}", command
            if isinstance(command, click.Group):
                yield from commands(command, f"{path} {name}")


def settings(kind, table=""):
    """Each setting of a file, as a pattern for its dotted name."""
    for field, inner in typing.get_type_hints(kind).items():
        name = table + field
        # A table of the user's own names, or of many alike, is documented as `accounts.NAME` or `colors.ROLE`.
        if (typing.get_origin(inner) is Mapping and not table) or inner is config.Palette:
            name, inner = rf"{name}\.[A-Z]+", (typing.get_args(inner) or [None])[-1]
        yield from settings(inner, rf"{name}\.") if hasattr(inner, "_fields") else [name]


@each_page
def test_links_lead_somewhere(page):
    def is_sound(link):
        file, _, anchor = link.partition("#")
        target = (page.parent / file).resolve() if file else page
        return target.exists() and (not anchor or anchor in anchors(target))

    assert [link for link in links(page) if not is_sound(link)] == []


@each_page
def test_commands_parse(page):
    lines = [line for text in blocks(page, "sh") for line in text.replace("\\\n", " ").splitlines()]
    lines += [line[2:] for text in blocks(page, "console") for line in text.splitlines() if line.startswith("$ ")]
    mentions = [span for span in re.findall(r"`([^`]+)`", prose(page)) if re.match(r"roost\s", span)]
    refused = []
    for text, whole in [*((line, True) for line in lines), *((span, False) for span in mentions)]:
        for words in calls_in(text) if "roost" in text else ():
            try:
                if words and words[0] not in ("--help", "--version") and not PLACEHOLDER.fullmatch(words[0]):
                    parse(words, whole=whole)
            except click.UsageError as error:
                refused.append((text, error.format_message()))
    assert refused == []


@each_page
def test_toml_loads(page, tmp_path):
    (tmp_path / ".git").mkdir()
    (tmp_path / ".git/HEAD").touch()
    for text in blocks(page, "toml"):
        if "project" in tomllib.loads(text):  # a pyproject.toml, which tests/vendors/test_plugins.py installs
            continue
        if project.FILE in text.partition("\n")[0]:
            (tmp_path / project.FILE).write_text(text)
            assert project.load(tmp_path, Paths.under(tmp_path)).settings != project.Settings()
        else:
            (tmp_path / "config.toml").write_text(text)
            assert config.load(tmp_path / "config.toml") != config.Config()


def test_the_index_has_every_page():
    assert {f"docs/{page.name}" for page in MANUAL} - set(links(ROOT / "README.md")) == set()


def test_the_changelog_begins_with_this_version():
    newest = re.findall(r"^## (\S+)", PAGES[ROOT / "CHANGELOG.md"], re.MULTILINE)[0]
    assert newest == Version(roost.__version__).base_version


def test_every_command_and_flag_is_documented():
    everything = "".join(PAGES[page] for page in (ROOT / "README.md", *MANUAL))
    assert [name for name, _ in commands() if not re.search(rf"{name}\b", everything)] == []
    options = [
        (name, each) for name, command in commands() for each in command.params if isinstance(each, click.Option)
    ]
    assert [(name, option.opts) for name, option in options if not option.help] == []


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("configuration.md", list(settings(config.Config))),
        ("projects.md", [rf"\[*{name}\]*" for name in project.Settings._fields]),
        ("projects.md", list(settings(project.SavedPane))),
        ("workspace.md", list(config.DEFAULT_KEYS)),
    ],
)
def test_every_setting_and_action_is_documented(page, names):
    assert [name for name in names if not re.search(f"`{name}`", MANUAL[ROOT / "docs" / page])] == []
