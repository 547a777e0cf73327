"""What Gemini CLI needs in a sandbox."""

from roost.vendor import Folder, Needs

NEEDS = Needs(
    folders=(
        Folder(
            ("$GEMINI_CLI_HOME/.gemini", "$HOME/.gemini"),
            kept=("oauth_creds.json",),
            private=("tmp/bin",),  # it runs the ripgrep that it finds there
            settings=("settings.json", ".env"),
        ),
    ),
    project=(".gemini/",),
    variables=("GEMINI_*", "GOOGLE_API_KEY", "GOOGLE_GEMINI_*", "GOOGLE_GENAI_*"),
    hosts=("generativelanguage.googleapis.com", "cloudcode-pa.googleapis.com", "oauth2.googleapis.com"),
    unneeded=("play.googleapis.com",),
    env={"GEMINI_SANDBOX": "false"},
)
