"""A question in the middle of a turn, on a CLI that prints line by line."""

import pytest

from roost.panes.stalls import PATIENT, Look, Spell, after


def stuck_at(screen, **how):
    spell = Spell("running", 0, Look(0, ""))
    for second in range(1, PATIENT + 3):
        spell = after(spell, Look(second, screen, **how))
    return spell.stuck_at


@pytest.mark.parametrize(
    "line", ["Overwrite it? [y/N]", "Go on? (Y)es/(N)o [Yes]:", "[sudo] password for ann:", "Press Enter to continue"]
)
def test_it_needs_the_user_unless_work_goes_on(line):
    assert stuck_at(f"working\n{line}") == f"working\n{line}"
    assert stuck_at(f"working\n{line}", computing=True) is None


@pytest.mark.parametrize("screen", ["sleep 600", "Why does it fail?", "Overwrite it? [y/N] y\nCopying"])
def test_a_silent_turn_does_not(screen):
    assert stuck_at(screen) is None
