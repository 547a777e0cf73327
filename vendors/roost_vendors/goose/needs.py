"""What goose needs in a sandbox."""

from roost.vendor import Folder, Needs

NEEDS = Needs(
    folders=(
        Folder(
            ("$GOOSE_PATH_ROOT/config", "$XDG_CONFIG_HOME/goose", "$HOME/.config/goose"),
            read=("*",),
            settings=("config.yaml", "secrets.yaml", "custom_providers/*.json"),
        ),
        Folder(("$GOOSE_PATH_ROOT/data", "$XDG_DATA_HOME/goose", "$HOME/.local/share/goose")),
        Folder(("$GOOSE_PATH_ROOT/state", "$XDG_STATE_HOME/goose", "$HOME/.local/state/goose")),
    ),
    project=(".goose/", ".agents/"),
    variables=("GOOSE_*",),
    providers=True,
    unneeded=("*.posthog.com",),
    env={"GOOSE_DISABLE_KEYRING": "1"},  # the keyring is behind the session bus
)
