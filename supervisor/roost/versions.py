"""Comparing another roost's version with this one's."""

import roost

HEADER = "roost-version"  # of the answer to `GET /health`, which anyone may ask for


def is_older(version: str | None) -> bool:
    """None is a daemon from before `HEADER`. A version that cannot be read is not known to be older."""
    if version is None:
        return True
    if version == roost.__version__:
        return False
    from packaging.version import InvalidVersion, Version  # not above, as it would slow every command

    try:
        return Version(version) < Version(roost.__version__)
    except InvalidVersion:
        return False
