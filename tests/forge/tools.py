"""Fetches what the tests of forges need: Gitea, tea and gh from conda-forge, and GitHub's descriptions from npm."""

import fcntl
import shutil
import subprocess
import tarfile

from roost.errors import RoostError
from roost.system.paths import Paths

PROGRAMS = {"gitea": "1.25.5", "tea": "0.12.0", "gh": "2.102.0"}
DESCRIPTIONS = {  # the one file that is kept of each package: all of @octokit/openapi is 400 MB
    "github-rest": ("@octokit/openapi@24.0.0", "package/generated/api.github.com.json"),
    "github-graphql": ("@octokit/graphql-schema@16.0.0", "package/schema.graphql"),
}


def programs():
    pins = [f"{name}={version}" for name, version in PROGRAMS.items()]

    def install(draft):
        run("micromamba", "create", "--yes", "--quiet", "--no-deps", "--channel", "conda-forge", "-p", draft, *pins)

    folder = provide("-".join(pins).replace("=", "-"), install)
    return {name: str(folder / "bin" / name) for name in PROGRAMS}


def descriptions():
    return {name: str(description(*source)) for name, source in DESCRIPTIONS.items()}


def description(package, member):
    def unpack(draft):
        draft.mkdir()
        packed = draft / run("npm", "pack", "--silent", "--pack-destination", draft, package).strip()
        with tarfile.open(packed, "r|gz") as archive:
            wanted = next(each for each in archive if each.name == member)
            (draft / "description").write_bytes(archive.extractfile(wanted).read())
        packed.unlink()

    return provide(package.strip("@").replace("/", "-"), unpack) / "description"


def provide(name, make):
    folder = Paths.current().cache / "forges" / name
    folder.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{folder}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            draft = folder.with_name(f"{name}.draft")
            shutil.rmtree(draft, ignore_errors=True)
            make(draft)
            draft.rename(folder)
    return folder


def run(*argv):
    if not shutil.which(argv[0]):
        raise RoostError(f"Some tests of pull requests are left out, as {argv[0]} is not on PATH.")
    done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode:
        raise RoostError(f"Some tests of pull requests are left out, as {argv[0]} failed: {done.stderr[-1000:]}")
    return done.stdout


FETCHES = (programs, descriptions)

if __name__ == "__main__":
    for fetch in FETCHES:
        fetch()
