"""The package declares what it imports, and imports what it declares."""

import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
IMPORT = re.compile(r"^ *(?:from (\w+)[\w.]* import |import (\w+)[\w.]*(?: as \w+)?(?:  #.*)?$)", re.MULTILINE)
LOADED_BY_PATH = {"pyghostty", "tree-sitter-bash"}  # only their compiled parts, as their own imports are slow


def test_the_declared_packages_are_those_that_are_imported():
    sources = [path for folder in ("supervisor", "vendors") for path in (ROOT / folder).rglob("*.py")]
    modules = {"".join(found) for path in sources for found in IMPORT.findall(path.read_text("utf-8"))}
    owners, foreign = packages_distributions(), modules - sys.stdlib_module_names - {"roost", "roost_vendors"}
    imported = {canonicalize_name(owners.get(module, [module])[0]) for module in foreign}
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    assert imported | LOADED_BY_PATH == {canonicalize_name(Requirement(each).name) for each in declared}
