"""How a task's reason quotes a failed check."""

import pytest

from roost.backlog.judging import said


@pytest.mark.parametrize(
    ("output", "quoted"),
    [("one\ntwo\n", "one two"), ("x" * 300 + "\n6 != 5\n", "6 != 5"), ("x" * 300 + "\n", "x" * 200)],
)
def test_a_long_output_is_quoted_from_the_start_of_a_line(output, quoted):
    assert said({"exit_code": 1, "output": output}) == f'It said: "{quoted}".'
