"""A repository whose origin is on a forge, and the colleague who also pushes to it."""

from support import eventually

QUICKLY = "[forge]\npoll = 1\n"


def share(shop, forge, settings=""):
    forge.attach(shop)
    shop.roost.paths.config.write_text(QUICKLY + settings)


def on_forge(shop, branch, remote="origin"):
    """The commit that the branch is at there, or ""."""
    return shop.git("ls-remote", remote, f"refs/heads/{branch}").partition("\t")[0]


def files_on_forge(shop, branch):
    """As of the last push that the forge took."""
    return shop.git("ls-tree", "-r", "--name-only", f"origin/{branch}").split()


def colleague_pushes(shop, branch, name, text, to=None):
    """Returns the commit."""
    clone = shop.folder.with_name("colleague")
    if not clone.exists():
        shop.git("clone", "--quiet", shop.git("remote", "get-url", "origin"), str(clone))
    shop.git("fetch", "--quiet", at=clone), shop.git("checkout", "--quiet", "--detach", f"origin/{branch}", at=clone)
    shop.commit(name, text, at=clone)
    shop.git("push", "--quiet", "origin", f"HEAD:refs/heads/{to or branch}", at=clone)
    return shop.git("rev-parse", "HEAD", at=clone)


def pull_of(roost, name, **wanted):
    """Wait until a pane's pull request is so. A text is wanted as a part of the value."""

    def found():
        pull = roost.client.pane(name)["pr"] or {}
        return (
            all(x in (pull.get(k) or "") if isinstance(x, str) else x == pull.get(k) for k, x in wanted.items())
            and pull
        )

    try:
        return eventually(found)
    except AssertionError:
        raise AssertionError(f"{roost.client.pane(name)['pr']} is not {wanted}") from None
