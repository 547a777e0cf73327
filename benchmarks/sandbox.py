"""A pane in a sandbox beside an ordinary one, each in a repository. They take turns, so both meet the same load."""

import http.server
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from statistics import median

import psutil

from benchmarks import rig
from benchmarks.terminal import ECHO, keystroke
from benchmarks.terminal_rigs import RoostRig
from roost.verify.stage import Stage

PANES, MEGABYTES = 10, 100
DOWNLOAD = """import urllib.request as r
answer = r.urlopen("http://files.test/")
print("got", sum(iter(lambda: len(answer.read(1 << 16)), 0)))
input()"""


class Files(http.server.BaseHTTPRequestHandler):
    """It stands as the user's proxy."""

    def do_GET(self) -> None:
        self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n")
        for _ in range(MEGABYTES):
            self.wfile.write(bytes(1_000_000))


def start(stage: Stage, sandbox: bool) -> tuple[float, int]:
    """The seconds until its program has drawn, and its pid."""
    began = time.perf_counter()
    pane = stage.client.create(
        "shell", args=["sh", "-c", "echo ready; exec cat"], cwd=str(stage.project), sandbox=sandbox
    )
    rig.until(lambda: "ready" in stage.client.screen(pane["name"])["text"])
    return time.perf_counter() - began, pane["pid"] or 0


def memory(pid: int) -> float:
    """Of a pane's host and all below it."""
    host = psutil.Process(pid).parent()
    return sum(each.memory_full_info().pss for each in (host, *host.children(recursive=True))) / 1e6


def starts() -> None:
    with Stage() as stage:
        subprocess.run(["git", "init", "-q"], cwd=stage.project, check=True)
        first = [start(stage, sandbox)[0] for sandbox in (False, True)]
        plain, boxed = zip(*([start(stage, sandbox) for sandbox in (False, True)] for _ in range(PANES)), strict=True)
        rig.row("Start, median", *(f"{1000 * median(s for s, _ in each):.0f} ms" for each in (plain, boxed)), "+150 ms")
        rig.row("The first start, with the proof", "", f"{1000 * first[1]:.0f} ms", "")
        rig.row(
            "Memory for each pane",
            *(f"{median(memory(p) for _, p in each):.1f} MB" for each in (plain, boxed)),
            "+5 MB",
        )


def echo() -> None:
    with ExitStack() as stack:
        outers = []
        for sandbox in ("false", "true"):
            each = stack.enter_context(RoostRig())
            each.stage.paths.config.parent.mkdir(exist_ok=True)
            each.stage.paths.config.write_text(f"[vendors.shell]\nsandbox = {sandbox}\n")
            each.start([ECHO])
            outers.append(stack.enter_context(each.attach()))
            outers[-1].time(b"", b"ready")
            outers[-1].idle(1)
        samples = [[keystroke(outer) for outer in outers] for _ in range(300)]
    rig.row("Key echo, median", *(f"{median(column):.2f} ms" for column in zip(*samples, strict=True)), "No slower")


def download() -> None:
    with Stage() as stage, http.server.HTTPServer(("127.0.0.1", 0), Files) as server:
        stage.env["http_proxy"] = f"http://127.0.0.1:{server.server_port}"
        stage.paths.config.parent.mkdir(exist_ok=True)
        stage.paths.config.write_text('[sandbox]\nhosts = ["files.test"]\n')
        argv = [sys._base_executable, "-c", DOWNLOAD]
        pane = stage.client.create("shell", args=argv, cwd=str(stage.project), sandbox=True)
        proxy = psutil.Process(pane["pid"])
        rig.until(
            lambda: any(
                each.status == "ESTABLISHED" and each.raddr.port == server.server_port
                for each in proxy.net_connections()
            )
        )
        sizes, began = [proxy.memory_info().rss], time.perf_counter()
        threading.Thread(target=server.handle_request, daemon=True).start()

        def done() -> bool:
            sizes.append(proxy.memory_info().rss)
            return f"got {MEGABYTES}000000" in stage.client.screen(pane["name"])["text"]

        rig.until(done)
        took, grown = time.perf_counter() - began, (max(sizes) - sizes[0]) / 1e6
    rig.row(
        f"A download of {MEGABYTES} MB through the proxy", "", f"{took:.2f} s; it grew by {grown:.1f} MB", "Flat memory"
    )


def main() -> None:
    rig.fetch_and_seal()
    rig.header("", "Ordinary", "In a sandbox", "Target")
    starts()
    echo()
    download()
