"""`roost search`."""

import sys
import time

import click

from roost.cli.arguments import complete_vendor
from roost.cli.history import PAGE, environment, folder, migrated_paths, since_option, telling
from roost.cli.machines import elsewhere
from roost.cli.output import json_option, note, print_json, print_table, span
from roost.shapes import Hit

SHORT = 13  # characters of an id that a terminal is shown; some CLIs' ids begin with the time


@click.command()
@click.argument("words", nargs=-1, required=True)
@click.option("--vendor", metavar="V", shell_complete=complete_vendor, help="Only this vendor's sessions.")
@since_option
@click.option(
    "--limit",
    type=click.IntRange(1, 10**6),
    default=PAGE,
    show_default=True,
    metavar="N",
    help="The most sessions to list.",
)
@json_option
def search(words: tuple[str, ...], vendor: str | None, since: float, limit: int, as_json: bool) -> None:
    """Search the prompts and replies of all sessions.

    A session must have all the WORDS. Case, accents and punctuation do not count. "Double quotes" make a phrase,
    and a word* may go on.
    """
    from roost.history import merging
    from roost.history.search import search as find

    with telling() as callbacks:
        hits = find(migrated_paths(), environment(), " ".join(words), vendor, since, limit + 1, **callbacks)
    remote = elsewhere(
        lambda client: client.search(" ".join(words), vendor=vendor, since=since, limit=min(limit + 1, 1000))
    )
    hits = merging.hits(limit + 1, hits, remote)
    if as_json:
        print_json(hits[:limit])
    elif hits:
        length = SHORT if sys.stdout.isatty() else None
        rows = [
            (hit["vendor"], hit["session"][:length], span(time.time() - hit["at"]), _place(hit), hit["snippet"])
            for hit in hits[:limit]
        ]
        print_table(("VENDOR", "SESSION", "AGE", "FOLDER", "MATCH"), rows)
    else:
        note("No session has that.")
    if len(hits) > limit:
        note("There are more; --limit shows them.")


def _place(hit: Hit) -> str | None:
    return f"{hit['machine']}:{hit['cwd'] or ''}" if "machine" in hit else folder(hit["cwd"])
