"""The JSON that roost takes and gives, the same for `--json`, HTTP, MCP and the Python client. Times are seconds.

Each shape is a `TypedDict` of typing_extensions, as pydantic refuses the standard one before Python 3.12.
"""

from roost.shapes.asks import *
from roost.shapes.gateway import *
from roost.shapes.history import *
from roost.shapes.limits import *
from roost.shapes.machines import *
from roost.shapes.panes import *
from roost.shapes.pulls import *
from roost.shapes.report import *
from roost.shapes.steps import *
from roost.shapes.system import *
from roost.shapes.tasks import *
from roost.shapes.web import *
from roost.shapes.work import *
