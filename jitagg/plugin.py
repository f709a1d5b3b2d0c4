"""Everything that a plugin imports, to add an aggregation or a query. See docs/plugins.md."""

from jitagg.tree.toolkit import *  # noqa: F403
from jitagg.tree.toolkit import __all__ as __all__
