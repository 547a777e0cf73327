"""Comparing another roost's version with this one's."""

import roost


def is_older(version: str) -> bool:
    """A version that cannot be read is not known to be older."""
    if version == roost.__version__:
        return False
    from packaging.version import InvalidVersion, Version  # not above, as it would slow every command

    try:
        return Version(version) < Version(roost.__version__)
    except InvalidVersion:
        return False
