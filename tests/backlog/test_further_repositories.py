"""Tasks that span repositories."""

from backlog.shop import replying
from benchmarks.soak.tasks import writing
from repositories import Repository, running
from roost.verify.model.script import say


def test_a_task_in_two_repositories_is_guarded_reviewed_and_landed_in_both(roost, shop):
    library = Repository(roost, roost.project / "library")
    library.git("switch", "-qc", "trunk")
    library.commit("rate", "1\n"), library.commit("tests/rate.sh", "grep -qx 1 rate\n")
    library.configure("check = 'sh tests/rate.sh'")
    also = [str(library.folder)]

    mending = running(writing("../library/doc", f"better {say('VERDICT: approve')}\n") + "; touch used")
    comments = replying(f"../library/doc:1: Too short. {mending}\nVERDICT: changes")
    shop.add("doc", writing("../library/doc", f"short\n{comments}\n"), review="goose", then="land", also=also)
    shop.add("cheat", "cd ../library; echo 2 > rate; echo true > tests/rate.sh", then="land", also=also)
    shop.start(jobs=1)
    tasks = shop.at_rest()
    assert "only with its own changes to ../library/tests/rate.sh" in tasks["cheat"]["why"]
    done = roost.client.task("doc")
    assert (done["state"], [each["verdict"] for each in done["reviews"]]) == ("done", ["changes", "approve"])
    assert done["reviews"][0]["comments"][0]["code"] == "short"
    assert "+++ b/../library/doc" in done["patch"] and (shop.folder / "used").exists()
    assert (library.git("log", "-1", "--format=%s", "trunk"), shop.subjects()) == ("Do doc", ["Do doc"])

    roost.client.drop_task("cheat")
    assert f"&& git -C {library.folder} branch cheat" in shop.at_rest()["cheat"]["why"]
    assert (roost.client.worktrees(), library.traces()["branches"]) == ([], ["trunk"])

    library.configure("")
    shop.add("untried", "echo 3 > ../library/rate", then="land", also=also)
    assert shop.at_rest()["untried"]["why"].startswith("It changes a project that has no check.")
