"""`python -m roost.daemon.api > docs/openapi.json`."""

import json

from roost.daemon.api import document

print(json.dumps(document(), indent=1))
