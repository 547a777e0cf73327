from roost import matching, rules
from roost.catalog import registry
from roost.panes.starting.screen_rules import rules_of


class Counted(list):
    reads = 0

    def __getitem__(self, index):
        self.reads += 1
        return super().__getitem__(index)


def test_a_frame_is_searched_once_for_each_pattern():
    shared, other = rules.Screen(r"(?P<text>a+)"), rules.Screen("z", last=1)
    forms = {"one": shared.form, "both": (shared & other).form, "neither": (~other & shared).form}
    lines = Counted(["z", "aa"])
    assert matching.RuleSet(forms).holding(matching.Sight(lines)) == {"one": "aa", "neither": "aa"}
    assert lines.reads == 2


def test_sharing_searches_changes_no_result():
    forms, sight = rules_of(registry.vendor("claude")), matching.Sight(["───", "❯\xa0", "───"], "❯\xa0", status="idle")
    alone = {name: text for name, form in forms.items() if (text := matching.match(form, sight)) is not None}
    assert matching.RuleSet(forms).holding(sight) == alone and "ready" in alone
