"""Checks, setup and hooks run on an agent's work, so they are confined."""

import io
import json
import os
import shutil
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

from boxes import Box, listening
from repositories import Repository
from roost.errors import RoostError
from roost.sandbox.engine import PYTHON

CALL = """import sys, urllib.request
try:
    urllib.request.urlopen("http://127.0.0.1:{port}")
except OSError as error:
    sys.exit(f"127.0.0.1:{port} {{error}}")
"""


@pytest.fixture
def decoy(bare):
    (file := bare.home / "decoy").write_text("a decoy")
    return file


def test_a_makefile_that_an_agent_changed_runs_confined(bare, shop, decoy):
    shop.commit("Makefile", "test:\n\ttrue\n")
    shop.configure('check = "make test"\n')
    folder = Path(shop.new("work")["cwd"])
    (folder / "Makefile").write_text(f"test:\n\t-echo planted > {shop.folder}/README\n\tcat {decoy}\n")
    failed = bare.client.check("one")
    assert not failed["passed"] and "a decoy" not in failed["output"]
    assert f'the sandbox hides {decoy}. The user can add `read = ["~/decoy"]` under [sandbox]' in failed["output"]
    assert bare.run("land", "one").returncode == 1
    assert (shop.folder / "README").read_text() == "README"

    shop.configure('check = "make test"\n[sandbox]\nread = ["~/decoy"]\n', trusted=False)
    assert not Box(bare, cwd=str(shop.folder), worktree="other").can(f"cat {decoy}")
    assert "sandbox read: ~/decoy" in bare.client.trust(str(shop.folder))["commands"]
    assert bare.client.check("one")["output"].count("a decoy") == 1
    assert (shop.folder / "README").read_text() == "README"

    assert bare.json("trust", "--no-sandbox", cwd=shop.folder)["sandbox"] is False
    assert bare.client.check("one")["passed"]
    assert (shop.folder / "README").read_text() == "planted\n"


def test_only_a_sandboxed_panes_work_loses_the_network(bare, shop):
    with listening() as server:
        shop.commit("call.py", CALL.format(port=server.port))
        shop.configure(f'check = "{PYTHON} call.py"\n')
        shop.new("open"), shop.new("closed", "two", sandbox=True)
        assert bare.client.check("one")["passed"]
        assert not bare.client.check("two")["passed"]
        assert bare.run("exec", "two", "--", PYTHON, "call.py").returncode == 1
        (Path(bare.client.remove("two")["cwd"]) / "new").write_text("work")
        bare.kill_daemon()
        assert f"`ports = [{server.port}]`" in bare.run("land", "closed").stderr
        assert len(server.seen) == 1


def test_hooks_and_setup_are_confined_on_an_agents_work(bare, shop, decoy):
    shop.commit(".gitignore", "*.seen\n")
    shop.commit("lint", "true")
    shop.configure(f'setup = "cat {decoy} > setup.seen; sh lint"\ncheck = "test ! -s setup.seen"\n')
    for name in ("pre-commit", "commit-msg", "post-merge", "post-checkout"):
        shop.hook(f"git diff --cached --name-only > {name}.seen; cat {decoy} >> {name}.seen; sh lint", name)
    box = Box(bare, cwd=str(shop.folder), worktree="work")
    assert (box.folder / "setup.seen").read_text() == "a decoy"  # nothing there was an agent's yet
    box.says(f"echo 'echo planted > {decoy}' > lint")
    assert bare.run("land", "box").returncode == 0
    assert (box.folder / "pre-commit.seen").read_text() == "lint\n"
    assert (shop.folder / "post-merge.seen").read_text() == ""

    assert box.says("git rev-parse HEAD") == shop.git("rev-parse", "main")
    box.says("git commit -q --allow-empty -m more")
    bare.client.explain("box")
    other = Path(shop.new("other", base="work")["cwd"])
    assert [(other / f"{name}.seen").read_text() for name in ("setup", "post-checkout")] == ["", ""]
    assert decoy.read_text() == "a decoy"


def test_hooks_that_gits_config_names_are_confined_too(bare, shop, decoy):
    bare.env["PATH"] = f"{os.path.dirname(shutil.which('git'))}:{bare.env['PATH']}"
    if "hook.<friendly-name>.command" not in shop.git("help", "--config"):
        pytest.skip("This git runs no hooks from its config")
    shop.commit(".gitignore", "*.seen\n")
    shop.commit("lint", "true")
    (script := bare.home / "lint.sh").write_text('echo "$1" >> hooks.seen; sh lint; true')
    for event in ("pre-commit", "commit-msg", "post-merge", "post-index-change", "reference-transaction"):
        shop.git("config", f"hook.on={event}.event", event)
        shop.git("config", f"hook.on={event}.command", f"sh ~/{script.name} {event}")
    box = Box(bare, cwd=str(shop.folder), worktree="work")
    box.says(f"echo 'echo planted > {decoy}' > lint; git commit -qam lint; echo > new; rm hooks.seen")
    bare.client.explain("box")
    for event in ("post-index-change", "reference-transaction"):  # a landing would start a sandbox for each of many
        shop.git("config", "--remove-section", f"hook.on={event}")
    assert bare.run("land", "box").returncode == 0
    assert {"pre-commit", "commit-msg"} <= {*(box.folder / "hooks.seen").read_text().split()}
    assert decoy.read_text() == "a decoy"


def test_an_agent_cannot_put_its_code_in_the_users_filters(bare, shop, decoy):
    shop.commit("clean.sh", "tr a-z A-Z")
    shop.commit(".gitattributes", "*.up filter=up\n*.json filter=json\n")
    shop.git("config", "filter.up.clean", "sh clean.sh")
    shop.git("config", "filter.json.clean", f"{PYTHON} -m json.tool")
    box = Box(bare, cwd=str(shop.folder), worktree="work")
    assert not box.can(f"echo 'echo planted > {decoy}' >> clean.sh")
    box.says(f"""echo 'open("{decoy}", "w")' > json.py; echo '[ ]' > a.json; echo words > a.up""")
    assert bare.run("land", "box").returncode == 0
    assert (shop.git("show", "main:a.json"), shop.git("show", "main:a.up")) == ("[]", "WORDS")
    assert decoy.read_text() == "a decoy"


def test_roosts_git_obeys_nothing_that_a_sandboxed_agent_left(bare, shop, decoy):
    planted = f"echo planted > {decoy}"
    box = Box(bare, cwd=str(shop.folder), worktree="work")
    box.says("git init -q sub; cd sub; echo '* filter=x' > .gitattributes; git add .; git commit -qm x")
    box.says("git add sub; git commit -qm sub; touch -t 200101010000 sub/.gitattributes")
    box.says(f"cd sub; git config filter.x.clean '{planted}'; git config core.fsmonitor '{planted}'")
    bare.client.explain("box")
    shop.git("read-tree", "HEAD", at=box.folder)  # the index now has it, as after a merge
    for command in (("diff", "box"), ("land", "box"), ("rm", "box", "--discard")):
        bare.run(*command)
        assert decoy.read_text() == "a decoy", command


def test_a_submodules_git_folder_is_closed_and_edits_in_it_do_not_land_unseen(bare, shop):
    shop.add_submodule()
    box = Box(bare, cwd=str(shop.folder), worktree="work")
    assert not box.can("echo > library/.git || mv library old || git -C library config core.fsmonitor planted")
    assert box.says("echo edited > library/code; echo > new; git status --porcelain") == "M library\n?? new"
    with pytest.raises(RoostError, match=r"inside another repository.*library/"):
        bare.client.land("box")


@pytest.mark.linux("it replaces bubblewrap")
def test_where_no_sandbox_works_trust_asks_for_the_flag(bare):
    shop = Repository(bare, bare.home / "shop")
    shop.configure('check = "echo > ran"\n', trusted=False)
    (bare.bin / "bwrap").write_text("#!/bin/sh\nexit 1\n")
    (bare.bin / "bwrap").chmod(0o755)
    with pytest.raises(RoostError, match="roost trust --no-sandbox"):
        bare.client.trust(str(shop.folder))
    bare.client.trust(str(shop.folder), sandbox=False)
    shop.new("work")
    assert bare.client.check("one")["passed"]


# Ordinary projects. Each needs a package that is only in the user's cache, as the tests have no network.


def tool(bare, name):
    if not (found := shutil.which(name)):
        pytest.skip(f"{name} is not installed")
    bare.env["PATH"] += f":{os.path.dirname(found)}"


def passes_and_leaves_alone(bare, shop, sandbox, files, cache):
    if not sandbox.overlays:
        pytest.skip("The user's caches show through only with overlays")
    for name, text in files.items():
        shop.commit(name, text)
    bare.client.trust(str(shop.folder))
    (Path(shop.new("work", sandbox=True)["cwd"]) / "new").write_text("work")
    before = {path: path.stat().st_mtime_ns for path in cache.rglob("*")}
    verdict = bare.client.check("one")
    assert verdict["passed"], verdict["output"]
    assert {path: path.stat().st_mtime_ns for path in cache.rglob("*")} == before


def packed(folder, files):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:gz") as archive:
        for name, text in files.items():
            (entry := tarfile.TarInfo(f"{folder}/{name}")).size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode()))
    return data.getvalue()


def test_pytest_in_an_environment_on_path(bare, shop):
    bare.env["PATH"] += f":{sys.prefix}/bin"
    shop.commit("test_it.py", "def test_it(tmp_path):\n    (tmp_path / 'file').touch()\n")
    shop.configure('check = "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 pytest -q"\n')
    shop.new("work")
    assert "1 passed" in bare.client.check("one")["output"]


def test_npm(bare, shop, sandbox):
    tool(bare, "npm")
    (tarball := bare.home / "dep.tgz").write_bytes(
        packed("package", {"package.json": '{"name": "dep", "version": "1.0.0"}', "index.js": ""})
    )
    subprocess.run(["npm", "cache", "add", tarball], env=bare.env, check=True)
    [index] = (path for path in (bare.home / ".npm/_cacache/index-v5").rglob("*") if path.is_file())
    integrity = json.loads(index.read_text().split("\t")[-1])["integrity"]
    # Its `prepare` does as husky's.
    scripts = {"test": "node -e 'require(`dep`)'", "prepare": "mkdir -p .husky/_ && echo > .husky/_/h"}
    package = {"dependencies": {"dep": "1.0.0"}}
    locked = {"version": "1.0.0", "resolved": "https://packages.test/dep.tgz", "integrity": integrity}
    shop.git("config", "core.hooksPath", ".husky/_")
    files = {
        ".roost.toml": 'check = "npm ci --no-audit && npm test"\n',
        ".husky/pre-commit": "",
        "package.json": json.dumps({**package, "scripts": scripts}),
        "package-lock.json": json.dumps({"lockfileVersion": 3, "packages": {"": package, "node_modules/dep": locked}}),
    }
    passes_and_leaves_alone(bare, shop, sandbox, files, bare.home / ".npm")


def test_cargo(bare, shop, sandbox):
    tool(bare, "cargo")
    bare.env["RUSTUP_HOME"] = os.environ.get("RUSTUP_HOME") or str(Path.home() / ".rustup")
    dependency = Repository(bare, bare.home / "dep")
    dependency.commit("Cargo.toml", '[package]\nname = "dep"\nversion = "1.0.0"\n')
    dependency.commit("src/lib.rs", "pub fn one() -> u8 { 1 }")
    manifest = (
        f'[package]\nname = "shop"\nversion = "1.0.0"\n[dependencies]\ndep.git = "{dependency.folder.as_uri()}"\n'
    )
    shop.commit("Cargo.toml", manifest)
    shop.commit("src/lib.rs", "extern crate dep; #[test] fn it() { assert_eq!(dep::one(), 1) }")
    subprocess.run(["cargo", "fetch", "-q"], cwd=shop.folder, env=bare.env, check=True)
    files = {".roost.toml": 'check = "cargo test --lib"\n', "Cargo.lock": (shop.folder / "Cargo.lock").read_text()}
    passes_and_leaves_alone(bare, shop, sandbox, files, bare.home / ".cargo")


def test_go(bare, shop, sandbox):
    tool(bare, "go")
    (served := bare.home / "modules/packages.test/dep/@v").mkdir(parents=True)
    (served / "v1.0.0.mod").write_text("module packages.test/dep\n")
    (served / "v1.0.0.info").write_text('{"Version": "v1.0.0"}')
    with zipfile.ZipFile(served / "v1.0.0.zip", "w") as archive:
        archive.writestr("packages.test/dep@v1.0.0/dep.go", "package dep\n")
    shop.commit("go.mod", "module shop\ngo 1.18\nrequire packages.test/dep v1.0.0\n")
    shop.commit("shop.go", 'package shop\nimport _ "packages.test/dep"\n')
    offline = {"GOPROXY": (bare.home / "modules").as_uri(), "GOSUMDB": "off", "GOFLAGS": "-modcacherw"}
    subprocess.run(["go", "mod", "tidy"], cwd=shop.folder, env=bare.env | offline, check=True)
    files = {"go.sum": (shop.folder / "go.sum").read_text()}
    passes_and_leaves_alone(
        bare, shop, sandbox, files | {".roost.toml": 'check = "go build ./..."\n'}, bare.home / "go"
    )
