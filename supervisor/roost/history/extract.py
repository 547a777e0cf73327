"""Reading what the index keeps of a session."""

from dataclasses import replace

from roost import marker
from roost.records.scanned import Extracted, storable
from roost.stores.reader import Reader, StoreProblem
from roost.text import cut
from roost.vendor import Opened, Prompted, Usage

LONGEST_PROMPT = 500  # characters of a first prompt that are kept
MOST_TOKENS = 1 << 40  # in one call; more is a damaged record


def extract(reader: Reader, job: Extracted) -> Extracted | str:
    """The job read on from its cursor, or why it could not be."""
    session, new = job.session, replace(job, cwd=job.session.cwd, calls=[])
    at, recognised = session.updated_at, bool(job.cursor)
    calls: dict[str | None, tuple[Usage, float]] = {}
    try:
        for batch in reader.batches(session.id, job.cursor):
            new.cursor, new.skipped = batch.cursor, new.skipped + len(batch.skipped)
            recognised |= bool(batch.events)
            for event in batch.events:
                if isinstance(event, Usage) and (event.input or event.output):
                    calls[event.key] = event, event.at or at
                elif isinstance(event, Prompted):
                    new.prompt, at = new.prompt or cut(marker.hidden(event.text), LONGEST_PROMPT), event.at or at
                elif isinstance(event, Opened):
                    new.cwd, new.parent = new.cwd or event.cwd, new.parent or event.parent
                    new.twin = new.twin or (event.session if event.session != session.id else None)
                    new.in_parent |= event.in_parent
        if not (calls or new.prompt) and (path := reader.puzzle(session.id, recognised=recognised)):
            new.puzzle = str(path)
    except StoreProblem as problem:
        return problem.message
    for usage, at in calls.values():
        counts = (usage.input, usage.cached, usage.cache_write, usage.cache_write_1h, usage.output, usage.reasoning)
        # A plugin passes on whatever a record holds.
        if None in counts or max(*counts, usage.cost or 0, usage.at or 0) >= MOST_TOKENS:
            new.skipped += 1
            continue
        key, model, fingerprint = storable(usage.key), storable(usage.model), storable(usage.fingerprint) or ""
        new.calls.append((key, fingerprint, at, model, counts, usage.cost, usage.at))
    return new
