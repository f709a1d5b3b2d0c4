"""The aggregation tree, in pure Python: the framework here, and one aggregation per file in the packages below."""

import importlib
import pkgutil

for _package in ("bucket", "metric", "pipeline"):  # each module registers its aggregation as it loads
    for _module in pkgutil.iter_modules([f"{__path__[0]}/{_package}"]):
        importlib.import_module(f"{__name__}.{_package}.{_module.name}")
