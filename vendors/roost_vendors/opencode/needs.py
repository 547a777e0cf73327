"""What OpenCode, or a fork of it, needs in a sandbox."""

import json

from roost.vendor import Folder, Needs


def needs_of(name: str, plugins: str, *hosts: str) -> Needs:
    def where(variable: str, usual: str) -> tuple[str, str]:
        return f"$XDG_{variable}_HOME/{name}", f"$HOME/{usual}/{name}"

    installed = {"packages": {"": {"dependencies": {plugins: "*"}}}}  # or it would wait for npm
    return Needs(
        folders=(
            Folder(where("CONFIG", ".config"), read=("*",), settings=("*.json", "*.jsonc")),
            # Its snapshots are git folders, with settings that git would obey.
            Folder(where("DATA", ".local/share"), read=(), kept=("auth.json",), private=("snapshot", "bin", "log")),
            Folder(where("STATE", ".local/state")),
            Folder(where("CACHE", ".cache"), read=("*",)),
        ),
        settings=(f"${name.upper()}_CONFIG",),
        project=(f"{name}.json", f"{name}.jsonc"),
        project_folders={f".{name}": {"node_modules/.keep": "", "package-lock.json": json.dumps(installed)}},
        variables=(f"{name.upper()}_*",),
        hosts=hosts,
        providers=True,
        unneeded=("models.dev", "*.posthog.com"),
        env={f"{name.upper()}_DISABLE_AUTOUPDATE": "1"},
    )


NEEDS = needs_of("opencode", "@opencode-ai/plugin", "opencode.ai")
