"""What Kimi Code needs in a sandbox."""

from roost.vendor import ADDED, Folder, Needs

NEEDS = Needs(
    folders=(
        Folder(
            ("$KIMI_CODE_HOME", "$HOME/.kimi-code"),
            read=(*ADDED, "workspace-trust"),
            kept=("credentials/", "session_index.jsonl"),
            settings=("config.toml",),
        ),
    ),
    project=(".kimi-code/", ".agents/", ".mcp.json"),
    variables=("KIMI_*", "MOONSHOT_*"),
    hosts=("api.kimi.com", "auth.kimi.com", "api.moonshot.ai", "api.moonshot.cn"),
    unneeded=("code.kimi.com",),
    env={"KIMI_CODE_NO_AUTO_UPDATE": "1", "KIMI_DISABLE_TELEMETRY": "1"},
)
