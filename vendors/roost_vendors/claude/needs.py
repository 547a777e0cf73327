"""What Claude Code needs in a sandbox."""

from roost.vendor import Folder, Needs

NEEDS = Needs(
    folders=(
        Folder(("$CLAUDE_CONFIG_DIR", "$HOME/.claude"), kept=(".credentials.json",), settings=("settings.json",)),
    ),
    files=("$HOME/.claude.json",),  # it names MCP servers, which are run
    project=(".claude/", ".mcp.json"),
    variables=("ANTHROPIC_*", "CLAUDE_*"),
    hosts=("api.anthropic.com", "console.anthropic.com", "platform.claude.com", "claude.ai"),
    unneeded=("statsig.anthropic.com", "*.sentry.io", "*.datadoghq.com", "downloads.claude.ai"),
    env={
        "DISABLE_AUTOUPDATER": "1",
        "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL": "1",
        "CLAUDE_CODE_TMPDIR": "/tmp",  # so that it is moved on macOS
    },
)
