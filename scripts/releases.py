"""roost's earlier releases, for the tests of upgrades and for benchmarks to compare with."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from roost.system.paths import Paths

RELEASES = {"0.1.0": "2fbb1fc", "0.2.0": "dc26181"}  # the last is the latest
REPOSITORY = Path(__file__).parents[1]


def install_release(version: str) -> Path:
    """A release, from the repository's history, in a folder for PYTHONPATH. It shares this one's libraries."""
    folder = Paths.current().cache / "releases" / RELEASES[version]
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        draft = tempfile.mkdtemp(dir=folder.parent)
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", draft]
        subprocess.run([*pip, f"git+{REPOSITORY.as_uri()}@{RELEASES[version]}"], check=True)
        os.rename(draft, folder)
    return folder
