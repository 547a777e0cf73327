import os
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import expect

from roost.client import Client
from roost.verify.install import write_launcher
from support import PATIENCE
from web.answering import answer


def test_a_browser_and_other_commands_reach_the_sealed_demo_until_it_is_stopped(real, visit, tmp_path):
    write_launcher(tmp_path / "goose", real("goose"))
    env = {"PATH": f"{tmp_path}:{os.defpath}", "ROOST_HOME": str(tmp_path)}
    command = [sys.executable, "-m", "roost", "demo", "--web"]
    with subprocess.Popen(command, env=env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True) as demo:
        try:
            link, home = demo.stdout.readline().strip(), demo.stdout.readline().strip().removeprefix("ROOST_HOME=")
            page = visit(link)
            answer(page.get_by_role("article", name="deploy"), "Approve")
            expect(page.get_by_role("article", name="deploy")).to_contain_text("Shipped.")
            assert Client(home, start=False).turns("deploy")[0]["reply"] == "Shipped."
        finally:
            demo.terminate()
            demo.wait(PATIENCE)
    assert not Path(home).exists()
    expect(page.get_by_role("alert")).to_contain_text("Offline")
