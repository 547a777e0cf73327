"""What aider needs in a sandbox."""

from roost.vendor import Folder, Needs

NEEDS = Needs(
    folders=(Folder(("$HOME/.aider",), read=("caches",), settings=("oauth-keys.env",)),),
    files=("$HOME/.aider.model.metadata.json",),
    settings=("$HOME/.aider.conf.yml", "$HOME/.aider.model.settings.yml"),
    project=(".aider.conf.yml",),
    variables=("AIDER_*",),
    providers=True,
    unneeded=("*.posthog.com",),
    env={"AIDER_CHECK_UPDATE": "false", "AIDER_SHOW_RELEASE_NOTES": "false"},
)
