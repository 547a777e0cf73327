"""Run by test_faults.py, in a mount namespace."""

import subprocess
import sys
from contextlib import suppress

import pytest

from roost.errors import RoostError, Unavailable
from roost.verify.stage import Stage
from support import Roost, alive, eventually

with Stage({"goose": sys.argv[1]}) as stage:
    roost = Roost(stage)
    roost.paths.make_state()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=8m,mode=700", "tmpfs", roost.paths.state], check=True)
    try:
        roost.env["GOOSE_MODE"] = "auto"
        pid = roost.new()["pid"]
        brief = roost.new("brief", "shell", args=["sh", "-c", "until [ -e go ]; do sleep 0.05; done; exit 7"])
        unwanted = roost.new("unwanted", "shell")
        running = roost.client.send("api", "[[run:touch began; until [ -e go ]; do sleep 0.05; done]] [[say:first]]")
        queued = roost.client.send("api", "[[say:second]]")
        eventually((roost.project / "began").exists)

        with suppress(OSError), (filler := roost.paths.state / "filler").open("wb", buffering=0) as file:
            while True:
                file.write(bytes(4096))
        with pytest.raises(Unavailable, match="disk is full"):
            roost.client.send("api", "refused " * 10_000)
        with pytest.raises(RoostError, match=r"full|No space"):
            roost.new("other", "shell")
        (roost.project / "go").touch()
        eventually(lambda: "disk is full" in " ".join(roost.client.explain("api")["problems"]))
        assert (roost.wait("brief", "exited")["exit_code"], alive(brief["pid"])) == (7, False)
        assert (roost.client.stop("unwanted")["state"], alive(unwanted["pid"])) == ("exited", False)

        filler.unlink()
        assert [roost.turn_of(each)["reply"] for each in (running, queued)] == ["first", "second"]
        pane = roost.client.pane("api")
        assert (pane["pid"], pane["usage"], len(roost.client.turns("api"))) == (pid, roost.billed(), 2)
        assert roost.wait("brief", "exited")["exit_code"] == 7
        assert [each["name"] for each in roost.client.panes()] == ["api", "brief", "unwanted"]
        assert roost.client.restore() == []  # the stop is on record
        for name in ("api", "brief", "unwanted"):
            roost.client.remove(name)
        roost.kill_daemon()
    finally:
        subprocess.run(["umount", "--lazy", roost.paths.state], check=True)
print("survived")
