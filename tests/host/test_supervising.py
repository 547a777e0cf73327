import hashlib
import time

import pytest

from support import eventually

READY = {"ready": ["cursor", "^> $"], "ask:run": ["screen", r"^Run (?P<text>\w+)\?", 1]}
PROMPT = "while printf '> '; read line; do echo got $line; done"
RAW = r"stty raw -echo; printf '%s> '; "


def ready(hosts, script=PROMPT):
    peer = hosts.run(script, rules=READY)
    eventually(lambda: "ready" in peer.ask("watch", rules=READY)["facts"]["matches"])
    return peer


def test_a_prompt_is_typed_once_and_only_when_ready(hosts):
    peer = ready(hosts)
    assert peer.ask("submit", id=1, text="one", guard="ask:run") == {"typed": False, "why": "not_ready"}
    assert peer.ask("typed", id=1) == {"typed": False}
    for _ in range(2):
        assert peer.ask("submit", id=1, text="one", guard="ready") == {"typed": True}
    assert peer.shows("got one\n>") == "> one\ngot one\n>"
    assert peer.ask("typed", id=1) == {"typed": True}


def test_input_that_has_not_been_drawn_holds_a_prompt_back(hosts):
    peer = ready(hosts, RAW % "" + "sleep 100")
    peer.send("input", data="\x1b[I", kind="report")
    assert peer.ask("submit", id=1, text="one", guard="ready") == {"typed": True}
    assert peer.ask("submit", id=2, text="two", guard="ready") == {"typed": False, "why": "typing"}


def test_a_person_s_draft_holds_a_prompt_back(hosts):
    peer = ready(hosts)
    peer.send("input", data="ha")
    assert peer.facts_where(lambda facts: facts["draft"])["entered_at"] == 0
    wrote_at = peer.ask("look")["wrote_at"]
    eventually(lambda: time.time() > wrote_at + 0.4)
    assert peer.ask("submit", id=1, text="x", spare_draft=True) == {"typed": False, "why": "typing"}
    peer.send("input", data="\r")
    assert peer.facts_where(lambda facts: not facts["draft"])["entered_at"] > wrote_at == peer.ask("look")["wrote_at"]


def test_a_draft_behind_the_cursor_always_holds_a_prompt_back(hosts):
    peer = ready(hosts)
    peer.ask("keys", keys=["half", "Home"], gap=0, person=True)
    wrote_at = peer.ask("look")["wrote_at"]
    eventually(lambda: time.time() > wrote_at + 1)
    assert peer.ask("submit", id=1, text="x") == {"typed": False, "why": "typing"}
    peer.ask("keys", keys=["C-u"], gap=0, person=True)
    eventually(lambda: peer.ask("submit", id=1, text="x")["typed"])


def test_a_megabyte_arrives_whole_as_a_paste(hosts):
    text = "héllo wörld\n" * 74_000
    sent = f"\x1b[200~{text}\x1b[201~\r".encode()
    peer = ready(hosts, RAW % r"\033[?2004h" + f"head -c {len(sent)} > got; echo finished; sleep 100")
    assert peer.ask("submit", id=1, text=text, paste=True) == {"typed": True}
    peer.shows("finished")
    assert hashlib.md5((peer.folder / "got").read_bytes()).digest() == hashlib.md5(sent).digest()


def test_enter_is_withheld_if_a_question_comes_up_in_the_pause(hosts):
    peer = ready(hosts, RAW % "" + r"head -c 2 >/dev/null; printf '\r\nRun rm?'; cat -v")
    assert peer.ask("submit", id=1, text="hi", guard="ready", pause=1) == {"typed": True, "entered": False}
    peer.ask("keys", keys=["."])
    assert peer.shows(".").endswith("Run rm?.")


def test_a_person_s_keys_wait_for_the_enter_after_a_pause(hosts):
    peer = ready(hosts, RAW % r"\033[?2004h" + "cat -v")
    peer.send("submit", n=1, id=1, text="a\nb", pause=0.1, paste=True, lines=True)
    peer.send("input", data="k")
    assert peer.next("reply")["typed"]
    assert "".join(peer.shows("k").split()) == ">^[[200~a^[[201~^[[200~b^[[201~^Mk"


def test_an_answer_is_refused_once_the_question_is_another(hosts):
    ask = r"printf 'Run ls?'; read a; echo working; read a; printf 'Run ls?'; read a"
    peer = ready(hosts, f"printf '> '; read a; {ask}")
    peer.ask("keys", keys=["Enter"])
    first = peer.facts_where(lambda facts: "ask:run" in facts["matches"])["matches"]["ask:run"]
    assert peer.ask("watch", rules=READY)["facts"]["matches"]["ask:run"] == first
    assert peer.ask("keys", keys=["Enter"], guard="ask:run", since=first["since"]) == {"typed": True}
    peer.facts_where(lambda facts: not facts["matches"] and facts["entered_at"] > first["since"])
    peer.ask("keys", keys=["Enter"])
    assert peer.facts_where(lambda facts: "ask:run" in facts["matches"])["matches"]["ask:run"]["text"] == "ls"
    assert peer.ask("keys", keys=["Enter"], guard="ask:run", since=first["since"])["why"] == "not_ready"


def test_keys_follow_the_program_s_modes(hosts):
    peer = ready(hosts, RAW % r"\033[>1u" + "cat -v")
    peer.ask("keys", keys=["S-Enter", "word", "Escape"], gap=0.01)
    peer.shows("^[[13;2uword^[[27u")


def test_half_a_synchronized_frame_is_not_judged(hosts):
    peer = ready(
        hosts,
        RAW % "" + r"head -c1 >/dev/null; printf '\033[?2026h\r\nRun x?'; sleep 0.05; printf '\r\nok\033[?2026l'; cat",
    )
    peer.ask("keys", keys=["x"])
    peer.shows("ok")
    assert not any("ask:run" in message["facts"]["matches"] for message in peer.inbox)


def test_a_question_after_steady_output_is_noticed_unasked(hosts):
    peer = ready(
        hosts, "printf '> '; read a; for n in $(seq 60); do echo $n; sleep 0.02; done; printf 'Run it?'; read a"
    )
    peer.ask("keys", keys=["Enter"])
    assert peer.facts_where(lambda facts: "ask:run" in facts["matches"])["matches"]["ask:run"]["text"] == "it"


def test_a_status_ends_when_its_reporter_leaves_the_foreground(hosts):
    peer = ready(
        hosts,
        r"""set -m; printf '> '; read a; sh -c 'printf "\033]7501;state=working\007"; read a'; echo back; read a""",
    )
    peer.ask("keys", keys=["Enter"])
    assert peer.facts_where(lambda facts: facts["status"])["status"]["state"] == "working"
    peer.ask("keys", keys=["Enter"])
    assert peer.facts_where(lambda facts: not facts["status"])["foreground"] == peer.hello["pid"]


def test_a_question_stays_whole_when_a_viewer_shrinks_the_screen(hosts):
    rules = {"ask:run": ["screen", r"(?s)(?P<text>.*Allow\?)", 9]}
    peer = hosts.run(r"printf 'rm -r build\n\n\nAllow?'; read a", rules=rules)
    asked = eventually(lambda: peer.ask("look")["facts"]["matches"])
    peer.send("view", cols=20, rows=2)
    assert "build" not in peer.ask("screen")["text"]
    assert peer.ask("look")["facts"]["matches"] == asked


def test_a_program_that_suspends_itself_goes_on(hosts):
    peer = hosts.run("stty raw; echo up; head -c 1 >/dev/null; kill -STOP $$; echo woken; cat")
    peer.shows("up")
    peer.send("input", data="\x1a")
    peer.shows("woken")


@pytest.mark.linux("it needs GNU's timeout and head")
def test_enter_waits_for_an_image_to_be_taken(hosts):
    reading = "head -c 6 >/dev/null; timeout --foreground 0.5 cat >early"
    peer = hosts.run(f"stty raw -echo; echo up; {reading}; echo taken; head -c 2 | od -c; cat")
    peer.shows("up")
    assert peer.ask("submit", id="a", text="/a.png.", parts=[["/a.png", "taken"], [".", None]]) == {"typed": True}
    peer.shows(r".  \r")
    assert (peer.folder / "early").read_text() == ""


def test_a_prompt_goes_to_the_inbox_once_if_there_is_one(hosts):
    peer = hosts.run("cat")
    peer.ask("submit", id="a", text="typed", inbox="{}")
    peer.shows("typed")
    (inbox := peer.folder / "inbox.jsonl").touch()
    for _ in range(2):
        eventually(lambda: peer.ask("submit", id="b", text="posted", inbox="{}")["typed"])
    assert (inbox.read_text(), "posted" in peer.ask("screen")["text"]) == ("{}\n", False)
