from roost.client import Client
from roost.ui import layout
from roost.ui.link import Link
from support import eventually


def test_an_edit_made_while_the_daemon_is_down_is_kept_and_saved(bare):
    bare.new("sh", "shell")
    bare.kill_daemon()
    complaints = []
    link = Link(Client(bare.folder / "roost", start=False), lambda _: None, complaints.append)
    link.start()
    link.save(lambda tabs: [tabs[0]._replace(name="kept")], None)
    link.deliver()
    assert "not running" in complaints[0]
    saved = eventually(lambda: bare.client.layout()["document"].get("tabs"))
    assert [tab.name for tab in layout.parse(saved)] == ["kept"]
