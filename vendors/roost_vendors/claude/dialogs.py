"""The dialogs that claude opens, as it starts and as it works. Keys that move hold only while the cursor has not."""

from roost.vendor import Ask, Cursor, Screen

# A dialog takes the composer's place. After a refused key the composer is back, though it still reports `blocked`.
COMPOSER = Screen(r"^─{3}.*\n[❯!](?! \d\.).*\n(?:(?:  .*)?\n)*─{3}")
KEYS = r"(?:esc to (?:cancel|close|decline)|(?:enter|space) to \w+ · esc to )"
NAMES_ESC = Screen(r" to (?<=[Ee][Ss][Cc] to )")  # a search that begins with plain text rules most screens out quickly
DIALOG = ~Cursor(r"^❯\xa0") & NAMES_ESC & Screen(rf"(?i){KEYS}.*(?:\n(?!─{{3}}).+)*\Z")
INSIDE = r"(?:(?!─{3}).*\n)*?"  # lines of one box; a rule would begin the next
COMMAND = rf"(?P<text2> Bash command.*\n{INSIDE})╌+\n(?P<text>{INSIDE})╌+\n"
TOOL = Screen(rf"^─{{3,}}\n(?:{COMMAND})?(?P<text3>{INSIDE} Do you want .*(?:\n .*)??)\n [❯ ] 1\. Yes$")
TALL = Screen(rf"\A(?P<text>{INSIDE} Do you want .*(?:\n .*)??)\n [❯ ] 1\. Yes$")  # its top is off the screen
REST = r".*(?:\n(?!─{3}).*)*\Z"  # of the last box
FOLDER = r".*(?:\n (?:│ )?\S+$)*"  # a path that is too long for one line goes on in the next
TRUST = Screen(rf"^ (?P<text>Trust this (?:folder|repository)\?\s+{FOLDER})\n{INSIDE} *❯ No, exit{REST}")
KEY = Screen(r"(?P<text>Do you want to use this API key\?)\s+Yes\s+❯ No" + REST)
TOP = r"(?:^─{3,}\n|\A)"  # in a small pane, a box's top is off the screen
QUESTION = Screen(rf"{TOP}(?P<text>{INSIDE}) +❯ .*\n{INSIDE}.*\Z")
NOTICE = Screen(r"^─{3,}\n(?P<text>(?:(?:  [^❯\n]*)?\n)+?) +enter to continue · esc to cancel\Z")
# Behind a gateway, auto mode shows this before the first call that it has to judge (2.1.358).
BILLING = Screen(r"^  We're changing auto mode to no\s+longer\s+charge\s")
MENU = Screen(r"^▔{3,}.*\n+(?P<text>.*)")
SERVERS = Screen(rf"{TOP}(?P<text>{INSIDE}) +❯ (?P<text2>\[✔\] .*\n(?: +\[✔\] .*\n)+) +Enable selected{REST}")
AT_LIMIT = Screen(rf"^ *(?P<text>What do you want to do\?).*\n{INSIDE}.*[Ww]ait for limit to reset{REST}")
DEAF = 0.6


def offering(rows: str) -> Screen:
    """A box that ends in these rows to choose from."""
    return Screen(rf"{TOP}(?P<text>{INSIDE}) +{rows}{REST}")


ADDED_FOLDER = offering(r"❯ No, start without it\n +Yes, add it")
IMPORTS = offering(r"❯ No, disable external imports\n +Yes, allow external imports")
SERVER = offering(rf"Use this MCP server\n +Use this and all future {INSIDE} +❯ Continue without")
BYPASS = offering(r"❯ No, exit\n +Yes, I accept")
BAD_SETTINGS = offering(r"❯ 1\. Fix with Claude\n.*\n +3\. Continue without these settings")

ASKS = (
    Ask("tool", DIALOG & (TOOL | TALL), yes=("1",), no=("Escape",), deaf=DEAF),
    Ask("trust", DIALOG & (TRUST | IMPORTS | BYPASS), yes=("Down", "Enter"), no=("Escape",), deaf=DEAF),
    Ask("trust", DIALOG & ADDED_FOLDER, yes=("Down", "Enter"), no=("Enter",), deaf=DEAF),  # Esc would make it exit
    Ask("trust", DIALOG & SERVER, yes=("Up", "Up", "Enter"), no=("Escape",), deaf=DEAF),
    # Up goes round to the last server, and the button is below that.
    Ask("trust", DIALOG & SERVERS, yes=("Up", "Down", "Enter"), no=("Escape",), deaf=DEAF),
    Ask("auth", DIALOG & KEY, yes=("Up", "Enter"), no=("Enter",), deaf=DEAF),
    Ask("auth", ~COMPOSER & Screen(r"^ *(?P<text>Select login method)")),
    Ask("question", DIALOG & AT_LIMIT, no=("Escape",), deaf=DEAF, at_limit=True),
    Ask("question", DIALOG & BAD_SETTINGS, yes=("3",), no=("Escape",), deaf=DEAF),
    Ask("question", DIALOG & NOTICE & BILLING, yes=("Enter",), no=("Escape",), deaf=DEAF, informs=True),
    Ask("question", DIALOG & NOTICE, yes=("Enter",), no=("Escape",), deaf=DEAF),
    Ask("question", DIALOG & (MENU | QUESTION), no=("Escape",), deaf=DEAF),
)
