import json
import sys

from host.hosts import Peer
from support import eventually


def frames_until(viewer, wanted):
    shown = {}
    while wanted not in shown.values():
        shown |= dict(viewer.next("frame").get("rows", ()))
    return shown


def test_a_pane_takes_the_size_of_the_viewer_who_last_used_it(hosts):
    wide = hosts.run("while read line; do echo $line $(stty size); done")
    narrow = Peer(wide.folder)
    wide.send("view", cols=100, rows=30)
    wide.next("frame")
    narrow.send("view", cols=36, rows=10)
    assert narrow.next("frame")["size"] == [36, 10]
    for viewer, word, size in [(wide, "a", "30 100"), (narrow, "b", "10 36")]:
        viewer.send("input", data=f"{word}\r")
        frames_until(viewer, f"{word} {size}")
    frames_until(wide, "b 10 36")
    narrow.socket.close()
    while wide.next("frame").get("size") != [100, 30]:
        pass


def test_a_viewer_that_does_not_read_blocks_nothing_and_then_catches_up(hosts):
    wrap = "-b" if sys.platform == "darwin" else "-w"
    watcher = hosts.run(f"read a; head -c 30000000 /dev/urandom | base64 {wrap} 900; echo finished; read a")
    stalled = Peer(watcher.folder)
    stalled.send("view", cols=900, rows=200)
    stalled.send("input", data="\r")
    watcher.shows("finished")
    assert frames_until(stalled, "finished")[198] == "finished"


def test_a_program_learns_the_outer_colours_before_anyone_views_it(hosts, tmp_path):
    (colors := tmp_path / "colors.json").write_text(json.dumps([[0, 0, 0], [255, 255, 255], []]))
    hosts.run(r"printf '\033]11;?\007'; read a", colors_file=str(colors)).shows("rgb:ffff/ffff/ffff")


def test_a_passive_viewer_never_resizes_the_pane(hosts):
    active = hosts.run("while read x; do stty size; done")
    passive = Peer(active.folder)
    assert "passive" in passive.client.hello.capabilities
    passive.client.view_passively()
    assert passive.next("frame")["size"] == [80, 24]
    active.client.view(50, 10)
    eventually(lambda: passive.next("frame").get("size") == [50, 10])
    passive.client.input("\r")
    active.shows("10 50")
    active.client.close()
    passive.client.input("\r")
    eventually(lambda: passive.shows("10 50").count("10 50") == 2)


def test_an_agent_keeps_a_size_that_it_can_work_in(hosts):
    watcher = hosts.run("while read x; do echo $x $(stty size); done", cols=120, rows=40)
    watcher.ask("watch", rules={}, agent=True)
    viewer = Peer(watcher.folder)
    viewer.send("view", cols=100, rows=6)
    assert viewer.next("frame")["size"] == [100, 16]
    watcher.client.view_passively()
    viewer.socket.close()
    eventually(lambda: watcher.next("frame").get("size") == [100, 24])
