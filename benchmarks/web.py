"""The web page in headless Chromium, at a phone's size: `python -m benchmarks.web`.

There are 100 panes throughout: a real goose, and 99 that run `cat`. The first load counts every byte on the wire, from
an empty cache through pairing to the inbox. A question's delay runs from its event's `at` to the frame that has its
card. A view's opening runs from the change of URL to the frame that has its content. A scroll moves 120 px in each of
150 frames while another pane sends ten events a second, and a frame is 16.7 ms when nothing is late. The conversation's
turns are written straight to the database, and it is scrolled with all of them loaded.
"""

import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from statistics import median, quantiles

from playwright.sync_api import Page

from benchmarks.rig import PATIENCE, Listener, fetch_and_seal, header, row, start
from roost.records.database import Database
from roost.records.rows import Turn
from roost.verify.stage import Stage
from tests.web.browsing import PHONE, chromium

PANES, QUESTIONS, TURNS, FILES, LINES = 100, 10, 2000, 20, 20_000
REPLY = "I changed **two** things in `api.py`:\n\n- the route\n- its test\n\n```python\nassert get('/health').ok\n```"

APPEARS = """(selector) => new Promise((resolve) => {
    const painted = () => resolve(Date.now());
    const look = () => document.querySelector(selector) ? setTimeout(painted) : requestAnimationFrame(look);
    look();
})"""
SCROLL = """async (step) => {
    const frames = [];
    for (let last = await new Promise(requestAnimationFrame); frames.length < 150; ) {
        const before = scrollY;
        scrollBy(0, step);
        if (scrollY === before) step = -step;
        const now = await new Promise(requestAnimationFrame);
        frames.push(now - last);
        last = now;
    }
    return frames;
}"""


def first_load(stage: Stage, page: Page) -> float:
    sizes, devtools = [], page.context.new_cdp_session(page)
    devtools.on("Network.loadingFinished", lambda finished: sizes.append(finished["encodedDataLength"]))
    devtools.send("Network.enable")
    page.goto(stage.client.web()["pair_url"])
    page.get_by_text("Nothing needs you").wait_for()
    return sum(sizes) / 1000


def question_delays(stage: Stage, page: Page) -> Iterator[float]:
    with closing(Listener(stage)) as listener:
        for number in range(QUESTIONS):
            page.evaluate(f"() => {{ window.shown = ({APPEARS})('.question') }}")
            prompt = stage.client.send("api", f"[[run:touch {number}]]")
            shown = page.evaluate("shown")
            yield shown - 1000 * next(event["at"] for _, event in reversed(listener.heard) if event["data"].get("ask"))
            stage.client.deny("api")
            stage.client.turn_of(prompt["id"], timeout=PATIENCE)
            page.locator(".question").wait_for(state="detached")


@contextmanager
def events(stage: Stage) -> Iterator[None]:
    done = threading.Event()

    def stir() -> None:
        while not done.wait(0.1):
            stage.client.set_budget("cat-2", {"tokens": time.time_ns()})

    (thread := threading.Thread(target=stir)).start()
    yield
    done.set()
    thread.join()


def opening(page: Page, view: str, selector: str) -> str:
    script = f"async ([hash, selector]) => {{ location.hash = hash; return -Date.now() + await ({APPEARS})(selector) }}"
    return f"opens in {page.evaluate(script, [f'#/{view}', selector])} ms"


def scrolling(stage: Stage, page: Page) -> str:
    with events(stage):
        frames = page.evaluate(SCROLL, 120)
    return (
        f"frames {median(frames):.0f} ms median, {quantiles(frames, n=20)[18]:.0f} ms p95, {max(frames):.0f} ms worst"
    )


def add_turns(stage: Stage, name: str) -> None:
    pane, now = stage.client.pane(name)["id"], time.time()
    with closing(Database(stage.paths.database)) as db, db.transaction():
        for number in range(TURNS):
            told = {"prompt": f"Do step {number}", "reply": REPLY, "outcome": "completed"}
            db.insert(Turn(pane=pane, session="s", key=str(number), started_at=now, ended_at=now, **told))


def add_diff(stage: Stage, name: str) -> None:
    (repository := stage.folder / "shop").mkdir()
    git = ["git", "-c", "user.name=Bench", "-c", "user.email=bench@example.invalid"]
    for words in (["init", "-q"], ["commit", "-q", "--allow-empty", "-m", "Begin"]):
        subprocess.run([*git, *words], cwd=repository, env=stage.env, check=True)
    tree = stage.client.create("shell", name=name, args=["cat"], cwd=str(repository), worktree="work")["cwd"]
    for file in range(FILES):
        with open(f"{tree}/part{file}.py", "w") as part:
            part.writelines(f"value_{line} = compute({line}, 'some words')\n" for line in range(LINES // FILES))


def main() -> None:
    with Stage(fetch_and_seal("goose")) as stage, chromium() as browser:
        start(stage, "goose", "api")
        add_diff(stage, "changed")
        for number in range(1, PANES - 1):
            stage.client.create("shell", name=f"cat-{number}", args=["cat"], cwd=str(stage.project))
        add_turns(stage, "cat-1")
        page = browser.new_page(**PHONE)
        header("Measure", "Result", "Target")
        row("First load", f"{first_load(stage, page):.0f} KB", "under 150 KB")
        delays = list(question_delays(stage, page))
        row("An event to its question", f"{median(delays):.0f} ms median, {max(delays):.0f} ms worst", "200 ms")
        row(f"{PANES} panes", f"{opening(page, 'agents', '.row')}; {scrolling(stage, page)}", "smooth")
        opened = opening(page, "agents/cat-1/", ".turn li")
        while (count := page.locator(".turn").count()) < TURNS:
            page.locator(".flow button").first.evaluate("(button) => button.click()")
            page.locator(".turn").nth(count).wait_for(state="attached")
        page.locator(".turn .verbatim").first.wait_for(state="detached")
        row(f"{TURNS:,} turns", f"{opened}; {scrolling(stage, page)}", "smooth")
        opened = opening(page, "agents/changed/review", ".line")
        row(f"A diff of {LINES:,} lines", f"{opened}; {scrolling(stage, page)}", "smooth")


if __name__ == "__main__":
    main()
