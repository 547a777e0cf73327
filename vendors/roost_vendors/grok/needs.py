"""What Grok Build needs in a sandbox."""

from roost.vendor import Folder, Needs

NEEDS = Needs(
    folders=(Folder(("$GROK_HOME", "$HOME/.grok"), kept=("auth.json",), settings=("config.toml",)),),
    project=(".grok/", ".claude/", ".mcp.json"),
    variables=("GROK_*", "XAI_*"),
    hosts=("api.x.ai", "auth.x.ai", "accounts.x.ai", "cli-chat-proxy.grok.com"),
    unneeded=("api.mixpanel.com",),
    env={"GROK_DISABLE_AUTOUPDATER": "1"},
)
