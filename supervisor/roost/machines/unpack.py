"""The far end of an install. Its source is sent to a Python that has no roost, so it uses the standard library alone.

Each install gets a folder of its own, as running panes go on using the files that they started with.
"""

import json
import os
import platform
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

READY = "roost-unpack "
HOME = ".local/share/roost"
# On macOS, a framework's Python puts its own path in its command line, and the one that it was run by in a variable.
RUNNING = """import psutil
for each in psutil.process_iter(["cmdline", "environ"]):
    print(ascii([each.info["cmdline"], (each.info["environ"] or {}).get("__PYVENV_LAUNCHER__")]))"""


def kind_of_python() -> str:
    """Where this is the same, compiled libraries can be copied."""
    return " ".join([sys.implementation.cache_tag, sysconfig.get_platform(), *platform.libc_ver()])


def main() -> None:
    import tarfile  # not above, as every daemon imports this module

    print(f"\n{READY}{kind_of_python()}", flush=True)
    requirements = json.loads(sys.stdin.buffer.readline())
    (releases := Path.home() / HOME / "releases").mkdir(parents=True, exist_ok=True)
    release = Path(tempfile.mkdtemp(prefix="", dir=releases))
    try:
        _fill(release, requirements)
    except (OSError, tarfile.TarError, subprocess.CalledProcessError) as error:
        shutil.rmtree(release)
        sys.exit(1 if isinstance(error, subprocess.CalledProcessError) else str(error))
    (release / "next").symlink_to(release)
    (release / "next").replace(releases.parent / "current")
    running = subprocess.check_output([release / "bin/python", "-I", "-c", RUNNING], text=True)
    for older in releases.iterdir():
        if older != release and f"/releases/{older.name}/" not in running:
            shutil.rmtree(older, ignore_errors=True)


def _fill(release: Path, requirements: list[str]) -> None:
    import tarfile
    import venv

    venv.create(release, symlinks=True)
    python = str(release / "bin/python")
    with tarfile.open(fileobj=sys.stdin.buffer, mode="r|gz") as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(sysconfig.get_path("purelib", "venv", {"base": str(release)}))
    if requirements and shutil.which("uv"):
        subprocess.run(["uv", "pip", "install", "--quiet", "--python", python, *requirements], check=True)
    elif requirements:
        if subprocess.run([python, "-m", "ensurepip"], capture_output=True).returncode:
            raise OSError("Its Python has no pip. Install uv there, or the system's package python3-venv.")
        pip = [python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
        subprocess.run([*pip, *requirements], check=True)
    subprocess.run([python, "-P", "-c", "import roost.cli.machines, roost.daemon.server"], check=True)
    (launcher := release / "bin/roost").write_text(f'#!/bin/sh\nexec {shlex.quote(python)} -P -m roost "$@"\n')
    os.chmod(launcher, 0o755)


if __name__ == "__main__":
    main()
