"""The named rules that a host is given to watch a screen with."""

from roost.matching import Form
from roost.rules import Reports, Rule
from roost.vendor import Ask, Shown, Vendor

REPORTED = "ask:reported"


def asks_of(vendor: Vendor | None) -> dict[str, Ask]:
    """Last comes any program's own report, which may run ahead of its dialog, or outlast a turn that lacked a key."""
    reported: Rule = Reports("blocked")
    for otherwise in filter(None, (vendor.idle, vendor.busy) if vendor else ()):
        reported &= ~otherwise
    own = {f"ask:{index}": ask for index, ask in enumerate(vendor.asks if vendor else ())}
    return own | {REPORTED: Ask("question", reported)}


def rules_of(vendor: Vendor | None) -> dict[str, Form]:
    """No rule by which roost types holds while any question does. A plain command is known by its reports alone."""
    asks = {name: ask.rule for name, ask in asks_of(vendor).items()}
    rules: dict[str, Rule | None] = {**asks}
    if vendor is None:
        rules |= {"ready": ~Reports("working") & ~asks[REPORTED], "idle": Reports("idle", "done", "error")}
    else:
        loaded = vendor.loaded or (vendor.fork.loaded if vendor.fork else None)
        resting, left_running = ~Reports("working"), vendor.background.left_running
        idle = (vendor.idle or vendor.ready) & (resting | left_running if left_running else resting)
        for ask in asks.values():
            idle &= ~ask
        rules |= {"ready": vendor.ready & idle, "idle": idle, "active": ~idle, "busy": vendor.busy}
        rules |= {
            "failed": vendor.failed,
            "calling": vendor.calling,
            "retrying": vendor.retrying,
            "own_resume": vendor.own_resume.rule & vendor.ready & idle if vendor.own_resume else None,
            "unknown": vendor.composer.unknown,
            "blocked": vendor.composer.blocked,
            "normal": vendor.composer.normal and vendor.composer.normal & vendor.ready & idle,
            "finished": vendor.finished,
            "returned": vendor.composer.returned,
            "loaded": loaded and loaded & idle,
        }
        rules["shown"] = next((clue.rule for clue in vendor.clues if isinstance(clue, Shown)), None)
    return {name: rule.form for name, rule in rules.items() if rule}
