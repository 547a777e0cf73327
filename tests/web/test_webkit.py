"""The main paths in WebKit, behind an HTTPS proxy as a phone has them, on the real goose."""

import os

import pytest

from repositories import Repository, running
from roost.verify.model.script import say
from support import eventually
from web.tls import behind_https
from web.webkit import MISSING, webkit

pytestmark = pytest.mark.linux("it needs WebKitGTK")

ENTER = "\ue007"
LISTEN = """window.faults = [];
    for (const kind of ["error", "unhandledrejection", "securitypolicyviolation"]) {
        addEventListener(kind, (event) => faults.push(`${kind}: ${event.message ?? event.reason ?? event.blockedURI}`));
    }"""


@pytest.fixture
def phone(tmp_path):
    if MISSING:
        lack = "WebKit's tests need Debian's webkit2gtk-driver and xvfb"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(lack)
    with webkit(tmp_path) as browser:
        browser.call("/window/rect", {"width": 390, "height": 844})  # its toolbar keeps it 447 px wide
        yield browser


def test_the_main_paths(roost, phone):
    shop = Repository(roost, roost.folder / "shop")
    shop.commit("a.txt", "one\n")
    roost.new("sh", "shell", args=["cat"], cwd=str(shop.folder))
    with behind_https(roost) as site:
        phone.call("/url", {"url": site["pair_url"]})
        phone.find("h2", "Nothing needs you")
        phone.run(LISTEN)

        phone.tap("nav a", "Agents")
        phone.tap("a.button", "New agent")
        eventually(lambda: phone.run("return document.querySelector('[value=goose]')"))
        phone.run("document.querySelector('[value=goose]').selected = true")  # its menu is not part of the page
        phone.type("textarea", f"{running('echo two > a.txt')} {say('A **heron** flew.')}")
        phone.type(".field:has(input) + .field input", "work")
        phone.tap("button", "Start")
        phone.find("button", "Approve")
        phone.tap("a.back")
        phone.tap("nav a", "Inbox")
        phone.find("article pre", "echo two")
        phone.tap("button", "Approve")
        phone.find("article strong", "heron")

        phone.tap("a.button", "Review")
        phone.tap(".line.added", "two")
        phone.type("dialog textarea", "Why two?")
        phone.tap("dialog button", "Save")
        phone.tap("button", "Send 1 comment")
        assert "Why two?" in eventually(lambda: roost.client.turns("goose")[1:])[0]["prompt"]
        phone.tap(".tabs a", "Conversation")
        phone.type("textarea", say("Thanks."))
        phone.tap("button", "Send")
        phone.sees(".markdown", "Thanks.")
        phone.tap(".tabs a", "Review")
        phone.find(".line.added", "two")
        phone.tap("button", "Land")
        phone.tap("dialog button", "Land")
        phone.find(".notice", "Landed work on main")
        assert shop.git("show", "main:a.txt") == "two"

        phone.run("location.hash = '#/search?q=heron'")
        phone.tap("a.row", "heron")
        phone.sees(".found strong", "heron")
        phone.run("location.hash = '#/agents/sh'")
        phone.type(".composer input", f"typed{ENTER}")
        phone.find(".terminal div", "typed")
        phone.sees(".cursor")

        views = {
            "usage": ".columns",
            "usage/report": ".figures",
            "tasks": ".empty",
            "device": ".card",
            "agents": ".row",
        }
        for view, content in views.items():
            phone.run("location.hash = arguments[0]", f"#/{view}")
            phone.find(f"main {content}")
            assert phone.run("return document.documentElement.scrollWidth <= innerWidth"), view
        roost.kill_daemon()
        phone.find("[role=alert]", "Offline")
        roost.client.rename("sh", "meanwhile")
        phone.find(".row", "meanwhile")
        assert phone.run("return faults") == []
