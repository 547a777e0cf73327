from roost.client import Client
from roost.ui import layout
from roost.ui.link import DaemonLink, Mirror
from support import eventually


def test_an_edit_made_while_the_daemon_is_down_is_kept_and_saved(bare):
    bare.new("sh", "shell")
    bare.kill_daemon()
    complaints = []
    link = DaemonLink(Client(bare.folder / "roost", start=False), lambda _: None, complaints.append)
    link.start()
    link.save(lambda tabs: [tabs[0]._replace(name="kept")], None)
    link.deliver()
    assert "not running" in complaints[0]
    saved = eventually(lambda: bare.client.layout()["document"].get("tabs"))
    assert [tab.name for tab in layout.parse(saved)] == ["kept"]


def test_a_mirror_fetches_only_the_panes_that_changed_and_all_from_a_new_daemon(bare):
    one, two, three = (bare.new(name, "shell", args=["cat"])["id"] for name in ("one", "two", "three"))
    for name in ("one", "two", "three"):
        bare.wait(name, "running")
    mirror = Mirror(bare.client)
    before = mirror.fetch()
    bare.client.set_budget("two", {"tokens": 5})
    after = mirror.fetch()
    assert after.panes[one] is before.panes[one] and after.panes[two]["budget"] == {"tokens": 5}
    bare.client.remove("three")
    bare.client.rename("one", "first")
    bare.kill_daemon()
    last = mirror.fetch()
    assert last.panes == {pane["id"]: pane for pane in bare.client.panes()}
    assert [layout.panes_of(tab.root) for tab in last.tabs] == [[one], [two]] and three in after.panes
