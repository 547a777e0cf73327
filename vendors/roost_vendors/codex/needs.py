"""What Codex needs in a sandbox."""

from roost.vendor import Folder, Needs

NEEDS = Needs(
    folders=(
        Folder(
            ("$CODEX_HOME", "$HOME/.codex"),
            kept=("auth.json", "thread-writer-locks/"),
            settings=("config.toml", "*.config.toml"),
        ),
    ),
    settings=("/etc/codex/config.toml",),
    project=(".codex/", ".agents/"),
    variables=("OPENAI_*", "CODEX_*"),
    hosts=("api.openai.com", "auth.openai.com", "chatgpt.com"),
    unneeded=("ab.chatgpt.com",),
    args=("-c", 'sandbox_mode="danger-full-access"'),
    own_sandbox=("--sandbox", "-s"),
)
