"""Recordings of a real CLI, in fixtures/VENDOR/VERSION/.

provenance.json  where it came from, and the contract's results
screens.json     what the terminal showed, and how the vendor's rules must read it
sessions.json    each session's turns and tokens, as read in the run that passed
store/           the transcripts; or store.sql, the tables that the plugin reads
"""

import json
import platform
import shutil
import sqlite3
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import asdict
from datetime import date
from pathlib import Path
from typing import Any

from roost.errors import Invalid
from roost.stores.files import SESSION, scan
from roost.system.paths import Paths
from roost.vendor import Database, Files, JsonLines
from roost.vendor.store import Read
from roost.verify import replay
from roost.verify.contract import Result
from roost.verify.trial import Trial

Neutral = Callable[[str], str]

BULKY = 1000  # characters of one record


def record(trial: Trial, results: Sequence[Result], fixtures: Path) -> Path:
    folder = fixtures / trial.vendor.name / str(trial.version)
    shutil.rmtree(folder, ignore_errors=True)
    provenance = _provenance(trial, results)
    screens = [asdict(scene) | {"sight": scene.sight._asdict()} for scene in trial.scenes.values()]
    documents: dict[str, object] = {"provenance": provenance, "screens": screens}
    files = {}
    if store := trial.vendor.store:
        documents["sessions"] = {
            session: {"tokens": asdict(replay.read_session(store, trial.store, session).tokens), "turns": turns}
            for session, turns in trial.turns.items()
        }
        files = dict(_dump(store, trial.store) if isinstance(store, Database) else _copy(store, trial.store))
    return _write(trial, folder, documents, files)


def record_failure(trial: Trial, results: Sequence[Result], fixtures: Path) -> Path:
    """The results alone, in place of any from an earlier pass. What a failed run showed and stored proves nothing."""
    folder = fixtures / trial.vendor.name / str(trial.version)
    return _write(trial, folder, {"provenance": _provenance(trial, results)}, {})


def record_some(trial: Trial, results: Sequence[Result], fixtures: Path) -> Path:
    """Put these results among those of the whole contract on this version. Its screens and its store stay."""
    folder = fixtures / trial.vendor.name / str(trial.version)
    if (whole := load(folder, "provenance")) is None:
        raise Invalid(f"{folder} has no recording to add these results to.", "Leave out --only, to make one.")
    now = _provenance(trial, results)
    alone = {check: {"date": now["date"], "platform": now["platform"]} for check in now["results"]}
    whole |= {"results": whole["results"] | now["results"], "run_alone": whole.get("run_alone", {}) | alone}
    return _write(trial, folder, {"provenance": whole}, {})


def is_failure(result: str | None) -> bool:
    """A recorded result is `pass`, or `fail` and the reason, or else why the check was skipped."""
    return (result or "").partition(":")[0] == "fail"


def _provenance(trial: Trial, results: Sequence[Result]) -> dict[str, Any]:
    def recorded(result: Result) -> str:
        why = result["why"] or result["verdict"]
        return f"fail: {' '.join(why.split())}" if result["verdict"] == "fail" else why

    return {
        "vendor": trial.vendor.name,
        "evidence": "live",
        "version": trial.version,
        "date": date.today().isoformat(),
        "platform": f"{sys.platform} {platform.machine()}",
        "command": f"roost vendors verify {trial.vendor.name} --record",
        "edits": "Paths are made neutral. Bulky values that the plugin does not read are cut short.",
        "results": {result["check"]: recorded(result) for result in results},
    }


def _write(trial: Trial, folder: Path, documents: dict[str, object], files: dict[str, str]) -> Path:
    neutral = _neutraliser(trial.stage.folder)
    files = files | {
        f"{name}.json": json.dumps(value, indent=1, ensure_ascii=False) + "\n" for name, value in documents.items()
    }
    for name, text in files.items():
        path = folder / neutral(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(neutral(text), encoding="utf-8")
    return folder


def load(folder: Path, document: str) -> Any:
    """One of a recording's JSON files; None if it has no such."""
    path = folder / f"{document}.json"
    return json.loads(path.read_bytes()) if path.exists() else None


def _neutraliser(stage: Path) -> Neutral:
    swaps = {
        str(stage): "/tmp/roost-recorded",
        stage.name.removeprefix("roost-"): "recorded",  # as long as what it replaces, so that screens keep their shape
        str(Paths.current().cache): "/home/user/.cache/roost",
        str(Path(__file__).parents[1]): "/usr/lib/roost",
        sys.prefix: "/usr",
        f"{Path.home()}/": "/home/user/",
        f'"{platform.node()}"': '"localhost"',
        platform.release(): "0.0.0",
    }

    def neutral(text: str) -> str:
        for particular, plain in swaps.items():
            text = text.replace(particular, plain)
        return text

    return neutral


def _copy(store: Files, location: Path) -> Iterator[tuple[str, str]]:
    for log in (store.transcript, *store.beside):
        for name, _ in scan(location, SESSION.sub("*", log.path)):
            text = (location / name).read_text("utf-8")
            if isinstance(log, JsonLines):
                text = "".join(_lighter(line, log.read) + "\n" for line in text.split("\n") if line)
            yield f"store/{name}", text


def _lighter(line: str, read: Read) -> str:
    """CLIs store their system prompts and tool lists, which are long, and are their makers' text."""
    if len(line) > BULKY:
        short = _shortened(whole := json.loads(line))
        if list(read(short)) == list(read(whole)):
            return json.dumps(short, ensure_ascii=False, separators=(",", ":"))
    return line


def _shortened(value: Any) -> Any:
    match value:
        case str() if len(value) > 120:
            return value[:60] + "…"
        case list():
            return [_shortened(item) for item in value[:2]]
        case dict():
            return {key: _shortened(item) for key, item in value.items()}
    return value


def _dump(store: Database, location: Path) -> Iterator[tuple[str, str]]:
    wanted: set[str | None] = set()

    def note(action: int, table: str | None, *_: str | None) -> int:
        if action == sqlite3.SQLITE_READ:
            wanted.add(table)
        return sqlite3.SQLITE_OK

    with (
        closing(sqlite3.connect(f"{location.as_uri()}?mode=ro", uri=True)) as real,
        closing(sqlite3.connect(":memory:")) as copy,
    ):
        real.backup(copy)
        real.set_authorizer(note)
        for query in (store.sessions, *(rows.sql for rows in store.rows), *(store.schema or ())[:1]):
            real.execute(str(query), {"session": "", "after": 0})
        for (table,) in copy.execute("SELECT name FROM sqlite_schema WHERE type = 'table'").fetchall():
            if table not in wanted and not table.startswith("sqlite_"):
                copy.execute(f'DROP TABLE IF EXISTS "{table}"')
        yield "store.sql", "\n".join(copy.iterdump()) + "\n"
