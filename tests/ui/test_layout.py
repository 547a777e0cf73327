from hypothesis import given
from hypothesis import strategies as st

from roost.ui import layout
from roost.ui.layout import Rect, Split, Tab

THREE = Split(True, 0.5, 1, Split(False, 0.5, 2, 3))


def test_new_panes_get_tabs_and_a_removed_one_leaves_its_room_to_its_sibling():
    assert layout.reconcile([Tab(THREE, "work"), Tab(1)], [5, 4, 3, 1]) == [
        Tab(Split(True, 0.5, 1, 3), "work"),
        Tab(4),
        Tab(5),
    ]


def test_a_split_takes_the_new_pane_out_of_the_tab_that_it_was_given():
    assert layout.split([Tab(1), Tab(2)], 1, 2, across=False) == [Tab(Split(False, 0.5, 1, 2))]
    assert layout.split([Tab(2)], 1, 2, across=False) == [Tab(2)]


def test_neighbours():
    places, _ = layout.arrange(THREE, Rect(0, 0, 81, 24))
    assert [layout.neighbours(places, *way) for way in [(1, 1, 0), (3, 0, -1), (3, -1, 0), (2, 1, 0)]] == [
        [2, 3],
        [2],
        [1],
        [],
    ]


def test_a_saved_layout_reads_back_and_nonsense_counts_as_none():
    assert layout.parse(layout.dump([Tab(THREE, "work")])) == [Tab(THREE, "work")]
    assert [layout.parse(each) for each in (None, "x", [{"root": {"share": "wide"}}], [[]])] == [[]] * 4


@given(
    st.lists(st.tuples(st.integers(0, 9), st.booleans(), st.floats(0, 1)), max_size=7),
    st.integers(1, 60),
    st.integers(1, 20),
)
def test_panes_and_dividers_cover_the_area_exactly_once(splits, cols, rows):
    tabs = [Tab(0)]
    for new, (beside, across, share) in enumerate(splits, 1):
        tabs = layout.resize(layout.split(tabs, beside % new, new, across), (beside % new, new), share)
    if arranged := layout.arrange(tabs[0].root, Rect(3, 1, cols, rows)):
        places, dividers = arranged
        parts = [*places.values(), *(divider.line for divider in dividers if divider.across)]
        cells = sorted((part.x + x, part.y + y) for part in parts for x in range(part.cols) for y in range(part.rows))
        assert cells == [(3 + x, 1 + y) for x in range(cols) for y in range(rows)]
        assert all(place.cols >= layout.NARROWEST and place.rows >= layout.LOWEST for place in places.values())
    else:
        assert cols < 5 * len(splits) + 4 or rows < 2 * len(splits) + 2
