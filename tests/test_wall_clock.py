"""What hangs on the date and the zone: a limit's reset, `--since`, and what is kept only for a while."""

import os
import time
from contextlib import closing
from datetime import datetime, timedelta

import pytest
from freezegun import freeze_time

from roost.checkouts import trash
from roost.cli.history import parse_since
from roost.errors import Unauthorized
from roost.records.database import Database
from roost.system.paths import Paths
from roost.vendor.resets import reset_time
from roost.web.devices import Devices


def utc(text):
    return datetime.fromisoformat(f"{text}Z").timestamp()


@pytest.mark.parametrize(
    ("now", "said", "expected"),
    [
        # New York's clocks go forward on 14 March 2027, and back on 7 November.
        ("2027-03-14 03:00", "resets 9am (America/New_York)", "2027-03-14 13:00"),
        ("2027-11-07 03:00", "resets 9am (America/New_York)", "2027-11-07 14:00"),
        ("2027-11-07 05:45", "resets 1:30am (America/New_York)", "2027-11-07 06:30"),  # the second 1:30
        ("2027-03-26 12:00", "resets Mon 9am (Europe/Berlin)", "2027-03-29 07:00"),
        ("2027-03-14 06:00", "Try again in 2 hours.", "2027-03-14 08:00"),
        ("2026-12-31 20:00", "resets 6am (Pacific/Auckland)", "2027-01-01 17:00"),
        ("2026-12-31 23:50", "resets Jan 1, 9am (Asia/Kolkata)", "2027-01-01 03:30"),
    ],
)
def test_a_reset_is_read_in_its_own_zone(now, said, expected):
    assert reset_time(said, utc(now)) == utc(expected)


@pytest.mark.parametrize(
    ("since", "expected"), [("today", "2027-03-01 00:00"), ("1d", "2027-02-28 00:30"), ("90m", "2027-02-28 23:00")]
)
def test_since_counts_back_from_now(since, expected):
    with freeze_time("2027-03-01 00:30"):
        assert parse_since(None, None, since) == utc(expected)


def test_a_pairing_link_lasts_ten_minutes(tmp_path):
    with freeze_time("2027-01-01") as clock, closing(Database(tmp_path / "roost.db")) as db:
        devices = Devices(db)
        early, late = (devices.invite(read_only=False)[0] for _ in range(2))
        clock.tick(timedelta(minutes=9, seconds=59))
        assert devices.pair(early, "iPhone")
        clock.tick(timedelta(seconds=2))
        with pytest.raises(Unauthorized, match="expired"):
            devices.pair(late, "iPhone")


def test_the_trash_keeps_a_folder_for_thirty_days_however_old_its_files_are(tmp_path):
    paths, folder = Paths.under(tmp_path), tmp_path / "work"
    folder.mkdir()
    os.utime(folder, (0, 0))
    kept = trash.put(paths, folder, "work")
    with freeze_time(datetime.now().astimezone() + timedelta(days=29)) as clock:
        trash.tidy(paths, time.time())
        assert kept.exists()
        clock.tick(timedelta(days=2))
        trash.tidy(paths, time.time())
        assert not kept.exists()
