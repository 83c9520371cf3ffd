import os

import pytest


def need(present, reason):
    """Skip for want of the browser or a database, except where that must not go unnoticed."""
    if not present:
        (pytest.fail if os.environ.get("GOLDLABEL_TEST_STRICT") else pytest.skip)(reason)
