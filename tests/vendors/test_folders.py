"""The real claude and codex with a further repository. Neither has been told to trust either."""

from contextlib import suppress
from pathlib import Path

import pytest

from repositories import Repository, running
from roost.errors import Conflict
from roost.verify.stage import Stage
from support import Roost, eventually

pytestmark = pytest.mark.contract


def pytest_generate_tests(metafunc):
    metafunc.parametrize("vendor", sorted({"claude", "codex"} & {*metafunc.config.getoption("vendors").split(",")}))


def test_its_model_hears_of_the_folder_and_it_works_there(real, vendor):
    with Stage({vendor: real(vendor)}) as stage:
        roost, client = Roost(stage), stage.client
        shop, library = (Repository(roost, stage.folder / name) for name in ("shop", "library"))
        shop.commit("cart"), library.commit("price")
        pane = client.create(vendor, name="api", cwd=str(shop.folder), worktree=True, also=[str(library.folder)])
        client.send("api", running("echo 4 > ../library/price"))

        def measured():
            if ask := client.pane("api")["ask"]:
                assert ask["kind"] == "trust", ask
                with suppress(Conflict):
                    client.approve("api", ask=ask["id"])
            assert client.pane("api")["state"] != "exited", client.screen("api")["text"]
            return [turn["changes"]["files"] for turn in client.turns("api") if turn["changes"]]

        assert eventually(measured, "the turn") == [1]
        assert any(bytes(Path(pane["cwd"]).with_name("library")) in body for body in stage.model.bodies)
