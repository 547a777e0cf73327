import re

import pytest

from roost import config
from roost.checkouts.project import Settings
from roost.errors import Invalid


def load(tmp_path, text):
    (path := tmp_path / "config.toml").write_bytes(text.encode())
    return config.load(path)


def test_no_file_gives_the_defaults(tmp_path):
    assert config.load(tmp_path / "none.toml") == config.Config()


def test_a_file_as_an_editor_may_save_it(tmp_path):
    text = (
        '\ufeffprefix = "C-a"\r\n[keys]\r\nzoom = "f"\r\n[colors]\r\naccent = 33\r\n[vendors.acme]\r\nargs = ["-v"]\r\n'
    )
    loaded = load(tmp_path, text)
    assert (loaded.prefix, loaded.keys, loaded.colors.accent) == ("C-a", {"zoom": ("f",)}, "33")
    assert loaded.vendors == {"acme": config.VendorDefaults(args=("-v",))}


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("scrolback = 5", "`scrolback` is not a setting. Did you mean `scrollback`?"),
        ("[keys]\ndetatch = 'd'", "`keys.detatch` is not a setting. Did you mean `detach`?"),
        ("[vendors.acme]\nmodle = 'x'", "`vendors.acme.modle` is not a setting. Did you mean `model`?"),
        ("prefix = 'ctrl+a'", "`prefix` is 'ctrl+a', which is not a key. Did you mean `C-a`?"),
        ("[colors]\naccent = 'bleu'", "`colors.accent` is 'bleu', which is not a colour. Did you mean `blue`?"),
        ("scrollback = true", "`scrollback` is True. It must be a whole number."),
        ("scrollback = -1", "It must be from 0 to 100,000."),
        ("[restart]\ndelay = nan", "`restart.delay` is nan."),
        ("notify = 'yes'", "`notify` must be a table"),
        ("[vendors.acme]\nargs = '-v'", "`vendors.acme.args` must be a list"),
        ("[keys]\nzoom = 'f'\nclose = ['f']", "`keys.zoom` and `keys.close` both use 'f'."),
        ("prefix = ", "line 1"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, said):
    with pytest.raises(Invalid, match=re.escape(said)):
        load(tmp_path, text + "\n")


def test_a_table_in_place_of_a_list_of_tables():
    with pytest.raises(Invalid, match=re.escape("Begin each with a line `[[panes]]`.")):
        config.read_as(Settings, '[panes]\nname = "api"')
