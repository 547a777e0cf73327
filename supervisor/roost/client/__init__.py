"""The Python client. The CLI, the workspace and the MCP server do all that they do through it."""

from roost.client.asks import Asks
from roost.client.events import Events
from roost.client.gateway import Gateway
from roost.client.history import History
from roost.client.limits import Limits
from roost.client.machines import Machines
from roost.client.panes import Panes
from roost.client.prompts import Prompts
from roost.client.pulls import Pulls
from roost.client.system import System
from roost.client.tasks import Tasks
from roost.client.web import Web
from roost.client.work import Work

__all__ = ["Client"]


class Client(
    Panes,
    Prompts,
    Tasks,
    Asks,
    Events,
    Gateway,
    History,
    Limits,
    Work,
    Pulls,
    Machines,
    Web,
    System,
):
    """Talks to this user's daemon, and starts it when needed. Failures are `roost.errors`. Threads may share one.

    `home` stands for `ROOST_HOME`. `env` is what new panes get, by default this process's environment. With `url` and
    `token` it talks to the listener of `roost serve` instead. With `patience`, a request that the daemon leaves
    unanswered for that many seconds raises `TimedOut`; a wait has its own `timeout`. A `scope` of "here" leaves other
    machines out, and one of "elsewhere" leaves this one out of `usage`, `search` and `report`.
    """
