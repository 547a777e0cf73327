import subprocess
import sys

import pytest

from roost.verify.model import say
from roost.verify.stage import Stage
from support import PATIENCE, eventually


@pytest.mark.contract
def test_goose_writes_and_claude_reviews(real, pytestconfig):
    # Each reply is quoted in the next prompt, and so scripts the next reply.
    review = "Reviewed. " + say("Mended.")
    summary = "Written. " + say(review)
    example = pytestconfig.rootpath / "examples/write_and_review.py"
    with Stage({name: real(name) for name in ("goose", "claude")}) as stage:
        command = [sys.executable, example, f"[[run:touch feature]] {say(summary)}"]
        done = subprocess.run(
            command, input="y\n", env=stage.env, cwd=stage.project, capture_output=True, text=True, timeout=2 * PATIENCE
        )
        assert (done.returncode, done.stderr) == (0, "")
        assert done.stdout.endswith(f"\n[goose]\n{summary}\n\n[claude]\n{review}\n\n[goose]\nMended.\n")
        assert (stage.project / "feature").exists()
        eventually(lambda: not stage.client.panes(), "the panes to go with their owner")
