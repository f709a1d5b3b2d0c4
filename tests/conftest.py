from pathlib import Path

import pytest


@pytest.fixture(autouse=True, scope="session")
def _children_see_the_checkout():
    """The README imports from `examples`, and tests run it in another folder."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(Path(__file__).parent.parent))
        yield
