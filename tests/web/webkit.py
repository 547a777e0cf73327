"""The system's WebKit, on a display of its own, through as much of the W3C's WebDriver protocol as the tests need."""

import http.client
import json
import os
import shutil
import socket
import subprocess
from contextlib import ExitStack, closing, contextmanager, suppress

import psutil

from support import PATIENCE, eventually

MISSING = [program for program in ("WebKitWebDriver", "Xvfb") if not shutil.which(program)]
FIND = """const [selector, text] = arguments;
    const found = [...document.querySelectorAll(selector)].filter((each) => each.checkVisibility());
    return found.find((each) => (each.ariaLabel ?? each.innerText).includes(text));"""
# Buttons ignore a tap just after they have moved.
WATCH = """const [control] = arguments;
    window.taken = false;
    control.addEventListener("click", () => { window.taken = !control.matches("[aria-disabled] button") });
    control.scrollIntoView({ block: "center" });"""
MOVED = ("stale element reference", "no such element", "element click intercepted", "element not interactable")


class Refused(Exception):
    """Its first argument is the protocol's name for the error."""


class WebKit:
    def __init__(self, port):
        self.port, self.session = port, ""
        wanted = {"acceptInsecureCerts": True}
        self.session = "/" + self.call("", {"capabilities": {"alwaysMatch": wanted}})["sessionId"]

    def call(self, path, body=None):
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)) as connection:
            method = "GET" if body is None else "POST"
            connection.request(method, f"/session{self.session}{path}", None if body is None else json.dumps(body))
            response = connection.getresponse()
            value = json.load(response)["value"]
        if response.status != 200:
            raise Refused(value["error"], value["message"])
        return value

    def run(self, script, *args):
        return self.call("/execute/sync", {"script": script, "args": args})

    def find(self, selector, text=""):
        """Wait for a visible element whose label or text has that in it."""
        return eventually(lambda: self.run(FIND, selector, text), f"{selector} with {text!r}")

    def sees(self, selector, text=""):
        """Wait for it to be in the viewport too."""
        within = """const found = (function () { %s })(...arguments)?.getBoundingClientRect();
            return found?.top >= 0 && found.top < innerHeight"""
        eventually(lambda: self.run(within % FIND, selector, text), f"{selector} with {text!r} to be in view")

    def tap(self, selector, text=""):
        def taken():
            try:
                self.run(WATCH, control := self.find(selector, text))
                self.call(f"/element/{_id(control)}/click", {})
            except Refused as error:
                if error.args[0] not in MOVED:
                    raise
            return self.run("return window.taken")

        eventually(taken, f"{selector} with {text!r} to take a tap")

    def type(self, selector, text):
        self.call(f"/element/{_id(self.find(selector))}/value", {"text": text})


def _id(element):
    return element["element-6066-11e4-a52e-4f735466cecf"]


@contextmanager
def _running(argv, **options):
    with psutil.Popen(argv, stderr=subprocess.DEVNULL, **options) as process:
        try:
            yield process
        finally:
            for each in process.children(recursive=True):
                with suppress(psutil.NoSuchProcess):
                    each.kill()
            process.terminate()


@contextmanager
def webkit(home):
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]

    def listens():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with ExitStack() as stack:
        xvfb = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-nolisten", "unix", "-screen", "0", "1440x1000x24"]
        display = stack.enter_context(_running(xvfb, stdout=subprocess.PIPE, text=True)).stdout.readline().strip()
        env = {"PATH": os.environ["PATH"], "HOME": str(home), "DISPLAY": f":{display}", "LANG": "C.UTF-8"}
        env |= {"WEBKIT_DISABLE_COMPOSITING_MODE": "1", "NO_AT_BRIDGE": "1"}  # it has no GPU, and no session bus
        stack.enter_context(_running(["WebKitWebDriver", f"--port={port}"], env=env))
        eventually(listens, "WebKitWebDriver to listen")
        yield WebKit(port)
