"""The calls to a forge, through the user's own signed-in CLI: `gh api` for GitHub, `tea api` for Gitea and Forgejo.

`service.py` is the interface. `finding.py` has the two ways in:

    await find_target(git, branch, base) -> Target      where a branch is pushed, and where its pull request goes
    connect(repository, environment) -> Service         it runs nothing until it is asked
"""
