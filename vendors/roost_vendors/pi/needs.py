"""What pi needs in a sandbox."""

from roost.vendor import ADDED, Folder, Needs

NEEDS = Needs(
    folders=(
        Folder(
            ("$PI_CODING_AGENT_DIR", "$HOME/.pi/agent"),
            read=(*ADDED, "git", "npm"),
            kept=("auth.json",),
            settings=("models.json", "settings.json"),
        ),
    ),
    project=(".pi/settings.json", ".pi/extensions"),  # even an empty `.pi` would make it ask for trust
    variables=("PI_*",),
    providers=True,
    unneeded=("pi.dev",),
)
