"""What the gateway costs, beside a direct connection.

Real goose panes open the generations, and a real daemon takes in the calls. The provider is a small server in a process
of its own. Latency is the time to the first byte of an answer's body, for a request of 100 KB on a kept connection,
while 50 other streams each carry 20 events a second through the gateway; direct and relayed calls take turns. Memory
is PSS. For the panes it is summed over roost's own processes, after one call each, with and without the gateway.
"""

import asyncio
import http.client
import json
import multiprocessing
import socket
import time
from contextlib import closing
from statistics import median, quantiles
from urllib.parse import urlsplit

import aiohttp
import psutil
from aiohttp import web

from benchmarks import rig
from roost.verify.stage import Stage

PANES, STREAMS, ROUNDS = 10, 50, 400
PATH = "/v1/chat/completions"
REQUEST = json.dumps({"model": "m", "messages": [{"role": "user", "content": "x" * 100_000}]}).encode()
EVENT = b'data: {"model": "m", "choices": [{"delta": {"content": "%s"}}], "usage": null}\n\n' % (b"word " * 30)
LAST = b'data: {"model": "m", "choices": [], "usage": {"prompt_tokens": 7, "completion_tokens": 3}}\n\n'
MB = 1_000_000


async def answer(request: web.Request) -> web.StreamResponse:
    await request.read()
    stream = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
    await stream.prepare(request)
    while "endless" in request.query:
        await stream.write(EVENT)
        await asyncio.sleep(0.05)
    for _ in range(100 * ("long" in request.query)):
        await stream.write(EVENT * (MB // len(EVENT) + 1))
    await stream.write(EVENT + LAST)
    return stream


def provide(listener: socket.socket) -> None:
    app = web.Application()
    app.router.add_post(PATH, answer)
    web.run_app(app, sock=listener, print=None, handler_cancellation=True)


def hold_streams(urls: list[str]) -> None:
    async def hold(client: aiohttp.ClientSession, url: str) -> None:
        async with client.post(f"{url}{PATH}?endless", data=REQUEST) as stream:
            async for _ in stream.content.iter_any():
                pass

    async def hold_all() -> None:
        async with aiohttp.ClientSession() as client:
            await asyncio.gather(*(hold(client, urls[number % len(urls)]) for number in range(STREAMS)))

    asyncio.run(hold_all())


class Caller(http.client.HTTPConnection):
    def __init__(self, url: str) -> None:
        super().__init__(urlsplit(url).netloc)
        self.path = urlsplit(url).path + PATH

    def call(self, query: str = "") -> http.client.HTTPResponse:
        self.request("POST", self.path + query, REQUEST)
        answered = self.getresponse()
        assert answered.status == 200
        return answered

    def first_byte(self) -> float:
        time.sleep(0.01)
        began = time.perf_counter()
        (answered := self.call()).read(1)
        took = time.perf_counter() - began
        answered.read()
        return 1000 * took


def gateway_of(stage: Stage) -> list[psutil.Process]:
    return [process for process in stage.processes() if "roost.gateway" in process.cmdline()]


def weight(processes: list[psutil.Process]) -> float:
    return sum(process.memory_full_info().pss for process in processes) / MB


def start_panes(stage: Stage, upstream: str, *, gateway: bool) -> tuple[list[str], list[float]]:
    """Their URLs, and roost's memory as each has been added."""
    stage.env["OPENAI_HOST"] = upstream
    urls, weights = [], []
    for _ in range(PANES):
        name = stage.client.create("goose", cwd=str(stage.project), gateway=gateway)["name"]
        urls.append(
            psutil.Process(stage.client.wait(name, "idle", timeout=rig.PATIENCE)["pid"]).environ()["OPENAI_HOST"]
        )
        with closing(Caller(urls[-1])) as caller:
            caller.first_byte()
        weights.append(weight([*rig.roost_processes(stage), *gateway_of(stage)]))
    return urls, weights


def long_stream(stage: Stage, url: str) -> tuple[float, float]:
    """The seconds that it takes, and the most that the gateway grows meanwhile."""
    [gateway], began = gateway_of(stage), time.perf_counter()
    sizes = [gateway.memory_info().rss]
    with closing(Caller(url)) as caller:
        answered = caller.call("?long")
        while answered.read(MB):
            sizes.append(gateway.memory_info().rss)
    assert len(sizes) > 100
    return time.perf_counter() - began, (max(sizes) - sizes[0]) / MB


def latencies(stage: Stage, upstream: str, urls: list[str]) -> list[tuple[float, ...]]:
    holder = multiprocessing.get_context("spawn").Process(target=hold_streams, args=(urls,), daemon=True)
    holder.start()
    names = [pane["name"] for pane in stage.client.panes()]
    rig.until(lambda: sum(call["status"] is None for name in names for call in stage.client.calls(name)) == STREAMS)
    with closing(Caller(upstream)) as direct, closing(Caller(urls[0])) as relayed:
        rounds = [(direct.first_byte(), relayed.first_byte()) for _ in range(ROUNDS)]
    assert holder.is_alive()
    holder.kill()
    return list(zip(*rounds, strict=True))


def main() -> None:
    executables = rig.fetch_and_seal("goose")
    listener = socket.create_server(("127.0.0.1", 0))
    upstream = f"http://127.0.0.1:{listener.getsockname()[1]}"
    multiprocessing.get_context("spawn").Process(target=provide, args=(listener,), daemon=True).start()
    with Stage(executables) as stage:
        _, plain = start_panes(stage, upstream, gateway=False)
    with Stage(executables) as stage:
        urls, led = start_panes(stage, upstream, gateway=True)
        (fast, _), (slow, growth) = long_stream(stage, upstream), long_stream(stage, urls[0])
        direct, relayed = latencies(stage, upstream, urls)

    def row(what: str, without: float, through: float, unit: str, target: str = "") -> None:
        rig.row(what, *(f"{figure:.1f} {unit}" for figure in (without, through, through - without)), target)

    rig.header("Measure", "Direct", "Gateway", "More", "Target")
    row(f"First byte with {STREAMS} streams open, median", median(direct), median(relayed), "ms", "3 ms more")
    row("The same, 95th percentile", quantiles(direct, n=20)[-1], quantiles(relayed, n=20)[-1], "ms")
    row("A stream of 100 MB", fast, slow, "s")
    rig.row("The gateway's growth during it", "", f"{growth:.1f} MB", "", "flat")
    row(f"Memory for each of {PANES} panes", plain[-1] / PANES, led[-1] / PANES, "MB", "10 MB more")
    row("Memory with one pane, which starts the gateway", plain[0], led[0], "MB")
    row("Memory for each further pane", *((each[-1] - each[0]) / (PANES - 1) for each in (plain, led)), "MB")
