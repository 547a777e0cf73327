import pytest

from roost.web.markdown import LONGEST, tree


def test_markdown_becomes_elements():
    assert tree("3. **a** `b`\n\n```sh\nls <x>\n```") == [
        ["ol", {"start": 3}, ["li", {}, ["strong", {}, "a"], " ", ["code", {}, "b"]]],
        ["pre", {}, "ls <x>"],
    ]


@pytest.mark.parametrize(
    "text", ["<img src=x onerror=alert(1)>", "<script>x</script>", "[a](javascript:alert(1))", "[x]: hidden"]
)
def test_what_is_not_safe_stays_text(text):
    assert tree(text) == [["p", {}, text]]


@pytest.mark.parametrize(
    ("before", "url", "after"),
    [
        ("See ", "https://example.com/a?b=1&c=2#d", "."),
        ("(at ", "http://localhost:3000/", "), then"),
        ("", "https://example.com/Heron_(bird)", ""),
        ('"', "https://example.com/pkg/__init__.py", '"'),
        ("[", "http://[::1]:8000", "]"),
        ("见", "https://example.com/a", "。"),
    ],
)
def test_a_bare_url_is_a_link(before, url, after):
    assert tree(before + url + after) == [["p", {}, *filter(None, [before, ["a", {"href": url}, url], after])]]


def test_a_url_is_linked_once_and_not_in_code():
    link = ["a", {"href": "https://b.test"}, "https://b.test"]
    assert tree("**https://b.test**") == [["p", {}, ["strong", {}, link]]]
    assert tree("[https://b.test](https://b.test)") == [["p", {}, link]]
    assert tree("`https://b.test` ftp://b.test") == [["p", {}, ["code", {}, "https://b.test"], " ftp://b.test"]]


def test_only_the_web_and_mail_are_linked_and_an_image_is_never_loaded():
    assert tree("![cat](https://example.com/c.png)") == [["p", {}, ["a", {"href": "https://example.com/c.png"}, "cat"]]]
    assert tree("[a](/#/pair/x)[b](vscode://x)![c](data:image/png;base64,AA)") == [["p", {}, "a", "b", "c"]]


@pytest.mark.parametrize(
    "text", ["a" * (LONGEST + 1), "> " * 50 + "deep", "*" * 5000 + "a" + "*" * 5000], ids=["long", "quotes", "emphasis"]
)
def test_what_is_too_long_or_deep_is_shown_as_it_is(text):
    assert tree(text) == [["pre", {}, text]]
