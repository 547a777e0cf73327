"""What an agent's CLI gets in a sandbox: its store, its sign-in, copies of its settings, and its model's address."""

import glob
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from urllib.parse import urlsplit

from roost.sandbox.rules import PathRule
from roost.stores.location import places
from roost.vendor import Database, Folder, Vendor
from roost.vendor.needs import PROVIDERS

LARGEST_COPY = 32 << 20
RECORDS = re.compile(r"\.(sqlite|db|log|jsonl|lock|pid)\b|\.backup")  # not settings, and of other sessions
SHARED = ("$HOME/.agents",)  # skills that several CLIs read
ADDRESS = re.compile(
    r"""(?i)(?:base[_-]?url|api[_-]base|(?:openai|anthropic|ollama|google|openrouter|litellm)_(?:host|endpoint))\\?["']?\s*[:=\s]\s*\\?["']?"""
    r"""(https?://[^\s"'\\,}]+|[\w.-]+:\d+)"""
)
CLOUDS = {  # by the word that turns each on: its variables, and its hosts
    "bedrock": (("AWS_*",), ("bedrock-runtime.{aws}.amazonaws.com", "bedrock.{aws}.amazonaws.com")),
    "vertex": (("GOOGLE_*",), ("aiplatform.googleapis.com", "{google}-aiplatform.googleapis.com")),
}


@dataclass(frozen=True)
class AgentAccess:
    paths: Sequence[PathRule] = ()
    programs: Sequence[str] = ()
    project: Sequence[str] = ()
    project_folders: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    variables: Sequence[str] = ()  # patterns for the secrets that it needs
    models: Sequence[str] = ()  # hosts, each perhaps with a port
    unneeded: Sequence[str] = ()


def agent(vendor: Vendor, argv: Sequence[str], env: Mapping[str, str], store: str | None) -> AgentAccess:
    """Only the user's own settings can name an address. A project's could have been written by an agent."""
    needs = vendor.needs
    folders = [(place, folder) for folder in needs.folders for place in places(folder.where, env)[:1]]
    files = [place for place in places((*needs.files, *needs.settings), env) if os.path.isfile(place)]
    paths = [PathRule(place, "read") for place in places(SHARED, env)] + [PathRule(file, "copy") for file in files]
    paths += [rule for place, folder in folders for rule in _folder(place, folder)]
    paths += _store(vendor, store) if store else []
    named = [found for place, folder in folders for each in folder.settings for found in _matching(place, each)]
    settings = "\n".join([*map(_text, (*places(needs.settings, env), *named)), " ".join(argv[1:])])

    patterns = [*needs.variables, *(f"{word.upper()}_*" for word in PROVIDERS if needs.providers)]
    own = {name: value for name, value in env.items() if any(fnmatchcase(name, each) for each in patterns)}
    said = "\n".join([settings, *(f"{name}={value}" for name, value in own.items())])
    # An agent can change its sign-in, so that may name a known provider, and nothing else.
    sign_ins = (_text(f"{place}/{name}") for place, folder in folders for name in folder.kept)
    signed_in = [key for text in sign_ins for key in re.findall(r'"([a-z-]+)":\s*\{', text)]
    words = set(re.findall(r"[a-z]+", " ".join([said.lower(), *signed_in])))
    models = [*needs.hosts, *filter(None, map(_address, ADDRESS.findall(said)))]
    models += [host for word, hosts in PROVIDERS.items() if needs.providers and word in words for host in hosts]
    regions = {
        "aws": env.get("AWS_REGION") or env.get("AWS_DEFAULT_REGION") or "us-east-1",
        "google": env.get("CLOUD_ML_REGION") or env.get("GOOGLE_CLOUD_LOCATION") or "us-central1",
    }
    for word, (variables, hosts) in CLOUDS.items():
        if re.search(rf"(?i)(use_|provider\W+\w*[_-]?){word}", said):
            patterns += variables
            models += [host.format(**regions) for host in hosts]
    mentioned = set(re.findall(r"\w+", said)) & env.keys()
    return AgentAccess(
        paths=paths,
        programs=argv[:1],
        project=[*needs.project, *(f"{name}/" for name in needs.project_folders)],
        project_folders=needs.project_folders,
        variables=[*patterns, *mentioned],
        models=list(dict.fromkeys(models)),
        unneeded=needs.unneeded,
    )


def project_folder(place: str, if_empty: Mapping[str, str]) -> Iterator[PathRule]:
    """Links are left out, as an agent may have made them."""
    yield PathRule(place, "private")
    if not (entries := _matching(place, "*")):
        yield from (PathRule(f"{place}/{name}", "text", text) for name, text in if_empty.items())
    for path in entries:
        if not os.path.islink(path) and (os.path.isdir(path) or os.path.isfile(path)):
            yield PathRule(path, "read")


def _folder(place: str, folder: Folder) -> Iterator[PathRule]:
    yield PathRule(place, "private")
    for path in _matching(place, "*"):
        with suppress(OSError):
            if os.path.isfile(path) and not RECORDS.search(os.path.basename(path)):
                yield PathRule(path, "copy" if os.path.getsize(path) < LARGEST_COPY else "read")
    for pattern in folder.read:
        for path in filter(os.path.isdir, _matching(place, pattern)):
            yield PathRule(path, "read")
            yield from (PathRule(link, "read") for link in _matching(path, "*") if os.path.islink(link))
    for name in (*folder.kept, *(f"{each}/" for each in folder.private)):
        if name.endswith("/"):
            os.makedirs(f"{place}/{name}", 0o700, exist_ok=True)
    yield from (PathRule(f"{place}/{name}", "write") for name in folder.kept)
    yield from (PathRule(f"{place}/{name}", "private") for name in folder.private)


def _store(vendor: Vendor, location: str) -> list[PathRule]:
    """Only the folders that hold sessions. SQLite makes and removes files beside its own."""
    assert vendor.store
    if isinstance(vendor.store, Database):
        folders = [os.path.dirname(location)]
    else:
        logs = (vendor.store.transcript, *vendor.store.beside)
        tops = {"".join(re.findall(r"^[\w.-]+/", log.path)) for log in logs}
        folders = [os.path.join(location, top) for top in tops]
    for folder in folders:
        os.makedirs(folder, 0o700, exist_ok=True)
    return [PathRule(folder, "write") for folder in folders]


def _matching(folder: str, pattern: str) -> list[str]:
    return [f"{folder}/{name}" for name in sorted(glob.glob(pattern, root_dir=folder, include_hidden=True))]


def _text(path: str) -> str:
    """Less its comments, in which settings often show addresses that are not in use."""
    with suppress(OSError):
        if os.path.isfile(path):
            return re.sub(r"(?m)^\s*(#|//).*", "", Path(path).read_text(errors="replace"))
    return ""


def _address(url: str) -> str | None:
    with suppress(ValueError):
        parts = urlsplit(url if "://" in url else f"http://{url}")
        if (host := parts.hostname) and "*" not in host:
            return f"{f'[{host}]' if ':' in host else host}:{parts.port or (443 if parts.scheme == 'https' else 80)}"
    return None
