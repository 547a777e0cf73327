"""What GitHub Copilot CLI needs in a sandbox."""

from roost.vendor import ADDED, Folder, Needs

NEEDS = Needs(
    folders=(
        Folder(("$COPILOT_HOME", "$HOME/.copilot"), read=(*ADDED, "installed-plugins", "pkg")),
        Folder(("$XDG_CACHE_HOME/copilot", "$HOME/.cache/copilot"), read=("pkg",)),  # it unpacks itself there
    ),
    project=(".github/hooks/", ".mcp.json"),
    variables=("COPILOT_*", "GH_TOKEN", "GITHUB_TOKEN"),
    hosts=("*.githubcopilot.com", "api.github.com"),
    env={"COPILOT_AUTO_UPDATE": "false"},
)
