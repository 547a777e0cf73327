"""A project whose dependencies, and whose own code, are installed for the main checkout."""

import os
import venv

import pytest

from repositories import running
from roost.checkouts import import_path
from support import sandbox_works

SAYS_PRICE = "python -c 'import shop; print(shop.PRICE)'"


def install(repo, name, text):
    venv.create(repo.folder / ".venv", symlinks=True)
    (repo.folder / ".venv/.gitignore").write_text("*")
    [packages] = repo.folder.glob(".venv/lib/*/site-packages")
    (packages / name).write_text(text)


@pytest.mark.parametrize("sandbox", [False, True])
def test_an_editable_install_does_not_stand_in_for_the_work(roost, repo, sandbox):
    if not sandbox:
        repo.unconfine()
    elif not sandbox_works():
        pytest.skip("no sandbox works here")
    (repo.folder / "src").mkdir()
    repo.commit("src/shop.py", "PRICE = 1\n")
    install(repo, "shop.pth", f"{repo.folder}/src\n")
    roost.env |= {"PATH": f"{repo.folder}/.venv/bin:{roost.env['PATH']}", "PYTHONDONTWRITEBYTECODE": "1"}
    repo.configure(f'check = "{SAYS_PRICE} | grep -x 1"')
    repo.agent(worktree="topic", sandbox=sandbox)

    reply = roost.ask("api", running(f"echo 'PRICE = 22' > src/shop.py; {SAYS_PRICE}") + "[[echo:]]")["reply"]
    assert reply.strip() == "22"
    assert roost.run("exec", "api", "--", "sh", "-c", SAYS_PRICE).stdout == "22\n"
    assert not roost.client.check("api")["passed"]
    assert "The check failed" in roost.run("land", "api").stderr
    repo.turn("echo 'PRICE = 1  # again' > src/shop.py")
    assert roost.run("land", "api").returncode == 0


def test_the_folders_that_python_imports_from_follow_the_checkout(repo, tmp_path):
    main, tree = repo.folder, tmp_path.resolve() / "tree"
    repo.commit("lib/tax.py"), repo.git("worktree", "add", "--quiet", str(tree))
    (main / "build").mkdir()
    mapping = {"shop": f"{main}/shop", "other": "/elsewhere/other"}
    install(repo, "__editable___shop_1_finder.py", f"import sys\nMAPPING: dict[str, str] = {mapping!r}\n")
    os.mkfifo(next(main.glob(".venv/lib/*/site-packages")) / "pipe.pth")

    given = {"PYTHONPATH": f"{main}/lib:{main}/build:relative"}
    there = import_path.variables([str(tree / "lib")], given)
    assert there == {"PYTHONPATH": f"{tree}/lib:{main}/build:relative:{tree}"}
    assert import_path.in_main([str(tree)], there) == {"PYTHONPATH": f"{given['PYTHONPATH']}:{main}"}
    assert import_path.variables([str(main)], given) == import_path.variables([str(tmp_path)], given) == {}


def test_a_check_that_lacks_the_main_checkouts_dependencies_names_the_remedy(roost, repo):
    (repo.folder / "node_modules").mkdir()
    repo.configure('check = "node_modules/.bin/vitest"')
    repo.worktree()
    assert "only the main checkout has node_modules" in roost.client.check("one")["output"]
    repo.configure("check = 'false'")
    assert roost.client.check("one")["output"] == ""
