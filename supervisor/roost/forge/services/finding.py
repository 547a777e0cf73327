"""From a repository's remotes to its forge."""

import shlex
from contextlib import suppress
from dataclasses import replace
from urllib.parse import urlsplit

from roost.checkouts.git import Git
from roost.errors import Invalid
from roost.forge.services import calls
from roost.forge.services.calls import Denied
from roost.forge.services.gitea import tea
from roost.forge.services.gitea.forge import Gitea
from roost.forge.services.github import gh
from roost.forge.services.github.forge import GitHub
from roost.forge.services.remotes import Address, read_address
from roost.forge.services.service import About, ForgeRepository, PullTarget, Service, SignedOut
from roost.sandbox.launcher import Environment
from roost.text import inert

GITHUB = ("github.com", "www.github.com", "ssh.github.com")


def connect(repository: ForgeRepository, environment: Environment) -> Service:
    return GitHub(repository, environment) if repository.kind == "github" else Gitea(repository, environment)


async def find_target(git: Git, branch: str, base: str | None) -> PullTarget:
    """The branch goes where git would push it, or to a remote that is the user's fork if the user cannot push there.

    The pull request goes to the remote that `gh repo set-default` chose, or else to a remote that the other is a
    fork of. A fork whose parent is no remote keeps its pull requests to itself.
    """
    remotes = Remotes(git, (await git.do("list the remotes", "remote")).split())
    pushing = (f"branch.{branch}.pushRemote", "remote.pushDefault", f"branch.{branch}.remote")
    push_remote = await remotes.chosen(*pushing, *([f"branch.{base}.remote"] if base else []))
    if push_remote == "upstream" and "origin" in remotes.names and not await remotes.named_by(*pushing[:2]):
        origin = await remotes.maybe("origin", push=True)  # a branch that follows upstream still goes to the fork
        if origin and origin.writable and origin.parent:
            push_remote = "origin"
    head = await remotes.about(push_remote, push=True)
    if not head.writable:
        for name in remotes.names:
            if (fork := await remotes.maybe(name, push=True)) and fork.writable and fork.parent == head.repository:
                push_remote, head = name, fork
                break
    base_remote, into = await remotes.base(push_remote, head)
    return PullTarget(push_remote, head.repository, base_remote, into.repository, into.default_branch)


class Remotes:
    """It asks the forge once about each repository."""

    def __init__(self, git: Git, names: list[str]) -> None:
        self.git, self.names = git, names
        self._located: dict[str, ForgeRepository | None] = {}
        self._known: dict[ForgeRepository, About] = {}

    async def named_by(self, *settings: str) -> str | None:
        for setting in settings:
            if (name := await self.git.maybe("config", "--get", setting)) in self.names:
                return name
        return None

    async def chosen(self, *settings: str) -> str:
        if name := await self.named_by(*settings):
            return name
        if not self.names:
            raise Invalid("This repository has no remote.", "Add one with `git remote add origin URL`.")
        if "origin" not in self.names and len(self.names) > 1:
            raise Invalid("This repository has several remotes.", "Choose with `git config remote.pushDefault NAME`.")
        return "origin" if "origin" in self.names else self.names[0]

    async def base(self, push_remote: str, head: About) -> tuple[str, About]:
        for name in self.names:
            if await self.git.maybe("config", "--get", f"remote.{name}.gh-resolved") == "base":
                return name, await self.about(name)
        for name in self.names if head.parent else ():
            if (other := await self.maybe(name)) and other.repository == head.parent:
                return name, other
        return push_remote, head

    async def maybe(self, name: str, push: bool = False) -> About | None:
        """None for a remote that is on no forge of the user's, or is gone."""
        with suppress(SignedOut, Invalid, Denied):
            return await self.about(name, push)
        return None

    async def about(self, name: str, push: bool = False) -> About:
        repository = await self._locate(name, push)
        if repository not in self._known:
            self._known[repository] = await connect(repository, self.git.environment).about()
        return self._known[repository]

    async def _locate(self, name: str, push: bool) -> ForgeRepository:
        """`insteadOf` may turn a short name into a forge's, or a forge's into a mirror's."""
        used = await self.git.do("read the remote", "remote", "get-url", *(["--push"] if push else []), "--", name)
        written = await self.git.maybe("config", "--get", f"remote.{name}.pushurl") if push else None
        written = written or await self.git.maybe("config", "--get", f"remote.{name}.url") or used
        addresses = {url: address for url in (used, written) if (address := read_address(url))}
        for url, address in addresses.items():
            if url not in self._located:
                self._located[url] = await locate(address, self.git)
            if found := self._located[url]:
                return found
        if not addresses:
            raise Invalid(f"The remote {inert(name)} is not on a forge.", "roost works with GitHub, Gitea and Forgejo.")
        host = next(iter(addresses.values())).host
        raise SignedOut(
            f"Neither gh nor tea is signed in to {host}, where the remote {inert(name)} is.",
            f"For GitHub, install gh and run `gh auth login --hostname {host}`. "
            "For Gitea or Forgejo, install tea and run `tea login add`.",
        )


async def locate(address: Address, git: Git) -> ForgeRepository | None:
    found = await _on_known_forge(address, git.environment)
    if found is None and address.ssh and (host := await _behind_alias(address.host, git)) != address.host:
        return await _on_known_forge(replace(address, host=host), git.environment)
    return found


async def _on_known_forge(address: Address, environment: Environment) -> ForgeRepository | None:
    if address.host in GITHUB:
        return ForgeRepository("github", "https://github.com", address.owner, address.name)
    with suppress(SignedOut):
        for login in await tea.logins(environment):
            if address.is_at(login.site) or (address.ssh and address.host == urlsplit(f"//{login.ssh_host}").hostname):
                return ForgeRepository("gitea", login.site, address.owner, address.name)
    with suppress(SignedOut):
        if address.host.endswith(".ghe.com") or await gh.knows(address.host, environment):
            return ForgeRepository("github", f"https://{address.host}", address.owner, address.name)
    return None


async def _behind_alias(host: str, git: Git) -> str:
    """As git's own ssh would resolve it. `-G` prints the settings, and connects to nothing."""
    ssh = git.environment.variables.get("GIT_SSH_COMMAND") or await git.maybe("config", "--get", "core.sshCommand")
    done = await calls.run(["/bin/sh", "-c", f"{ssh or 'ssh'} -G {shlex.quote(host)}"], git.environment)
    settings = (line.partition(" ") for line in done.output.decode(errors="replace").splitlines())
    return next((value.lower() for name, _, value in settings if name == "hostname"), host)
