"""A daemon takes a second to start, so the tests of a module share one, and each leaves no pane behind."""

import http.client
import json
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import pytest

from roost.verify.stage import Stage
from support import PATIENCE, Roost


class Answer(NamedTuple):
    status: int
    body: Any
    headers: Any

    @property
    def refusal(self):
        assert set(self.body["error"]) == {"code", "message", "fix", "actions"}
        return self.status, self.body["error"]["code"]


class Http:
    """The TCP listener, as a program in any language meets it."""

    def __init__(self, listener):
        self.url, self.token_file = listener["url"], Path(listener["token_file"])
        self.port, self.token = urlsplit(self.url).port, self.token_file.read_text()

    def begin(self, method, path, body=None, *, raw=None, **headers):
        headers = {"Authorization": f"Bearer {self.token}", "Content_Type": "application/json"} | headers
        given = {name.replace("_", "-"): value for name, value in headers.items() if value is not None}
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        connection.request(method, path, raw if body is None else json.dumps(body), given | {"Connection": "close"})
        return connection

    def open(self, *args, **options):
        return self.begin(*args, **options).getresponse()

    def __call__(self, *args, **options):
        with self.open(*args, **options) as response:
            return Answer(response.status, json.load(response), response.headers)


@pytest.fixture(scope="module")
def shared(real):
    with Stage({"goose": real("goose")}) as stage:
        yield Roost(stage)


@pytest.fixture
def roost(shared):
    yield shared
    shared.paths.config.unlink(missing_ok=True)
    for pane in shared.client.panes():
        shared.client.remove(pane["name"])
    assert "Traceback" not in shared.paths.log.read_text()


@pytest.fixture
def api(roost):
    return Http(roost.client.serve())
