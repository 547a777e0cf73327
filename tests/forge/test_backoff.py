import time

from roost.forge.backoff import Backoff
from roost.forge.services.service import RateLimited, Unreachable

DOWN = Unreachable("It is down.")


def test_the_wait_doubles_until_roost_gives_up_and_then_begins_anew():
    backoff = Backoff(lambda: 60)
    assert [backoff.after_failure(1, DOWN) for _ in range(12)] == [60, 120, 240, 480, *[900] * 5, None, 60, 120]
    assert backoff.after_failure(2, DOWN) == 60
    backoff.reset(1)
    assert backoff.after_failure(1, DOWN) == 60


def test_a_rate_limit_is_waited_out():
    assert Backoff(lambda: 60).after_failure(1, RateLimited("Later.", time.time() + 3600)) > 3000
