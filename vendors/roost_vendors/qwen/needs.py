"""What Qwen Code needs in a sandbox."""

from roost.vendor import Folder, Needs

NEEDS = Needs(
    folders=(Folder(("$QWEN_HOME", "$HOME/.qwen"), kept=("oauth_creds.json",), settings=("settings.json", ".env")),),
    project=(".qwen/", ".mcp.json"),
    variables=("QWEN_*", "DASHSCOPE_*"),
    hosts=("chat.qwen.ai", "portal.qwen.ai", "dashscope.aliyuncs.com", "dashscope-intl.aliyuncs.com"),
    providers=True,
    unneeded=("*.rum.aliyuncs.com",),
    env={"QWEN_SANDBOX": "false"},
)
