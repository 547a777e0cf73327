"""Tasks from a forge's issues. The text is kept as it stands at the import, so a later edit reaches no agent."""

from dataclasses import replace

from roost import shapes
from roost.backlog import adding, controls, wording
from roost.backlog.rows import TaskRow
from roost.backlog.runner import Runner
from roost.errors import Invalid
from roost.forge.services.service import Issue
from roost.review.subjects import environment_of
from roost.text import control_in

LONGEST_LABEL = 200


async def add(runner: Runner, request: shapes.ImportIssues) -> shapes.Imported:
    label = request["label"]
    if not label.strip() or len(label) > LONGEST_LABEL or control_in(label):
        raise Invalid(f"A label has from 1 to {LONGEST_LABEL} characters of text.")
    project, home = controls.home_of(runner, request["folder"])
    like = await adding.template(runner.fleet, project, home, request)
    connections = runner.forge.connections
    git = await connections.git(home, environment_of(request))
    branch = project.settings.base or await git.branch() or "HEAD"
    repository = (await connections.locate(git, branch, branch))[0].base
    found = {issue.url: issue for issue in await connections.service(git, repository).issues(label)}

    def adapt(task: TaskRow) -> TaskRow:
        return _of_issue(task, found[task.source or ""])

    wanted = [shapes.NewTask(text=wording.issue(issue), title=issue.title, source=url) for url, issue in found.items()]
    added = await controls.add_like(runner, project, request, wanted, like, adapt)
    return shapes.Imported(**added, found=len(found), repository=repository.url)


def _of_issue(task: TaskRow, issue: Issue) -> TaskRow:
    if issue.author.writer:
        return replace(task, issue=issue.url)
    return replace(task, issue=issue.url, proposed_by=issue.author.login, unread=True)
