"""`python -m roost.daemon.api > docs/openapi.json`."""

import json

from roost.daemon.api import build_app

print(json.dumps(build_app().openapi(), indent=1))
