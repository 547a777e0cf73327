"""Filling a queue, and watching what holds it."""

from support import eventually


def queue(roost, pane, *texts):
    """All are queued before the first is typed."""
    roost.client.keys(pane, ["x"])
    roost.shows(pane, "> x")
    prompts = [roost.client.send(pane, text) for text in texts]
    roost.client.keys(pane, ["BSpace"])
    return prompts


def held(roost, pane, kind):
    return eventually(lambda: (now := roost.client.pane(pane))["hold"] and now["hold"]["kind"] == kind and now, kind)


def replies(roost, pane):
    return [turn["reply"] or turn["outcome"] for turn in roost.client.turns(pane)]


def notices(roost):
    file = roost.folder / "notices"
    file.touch()
    roost.paths.config.write_text(f"[notify]\ncommand = 'echo $ROOST_NOTIFY_PANE $ROOST_NOTIFY_KIND >> {file}'\n")
    return lambda: file.read_text().splitlines()
