"""Call every benchmark once, to show that none has rotted. asv would start a process for each, and take ten minutes."""

import importlib
import inspect
import itertools
import pkgutil
import subprocess
import sys

import benchmarks

PREFIXES = ("time_", "timeraw_", "track_", "peakmem_")


def run(suite, methods):
    params = getattr(suite, "params", [])
    grid = params if not params or isinstance(params[0], list) else [params]
    cached = [suite.setup_cache()] if hasattr(suite, "setup_cache") else []
    for case in itertools.product(*grid):
        try:
            getattr(suite, "setup", lambda *case: None)(*cached, *case)
        except NotImplementedError:  # asv's way to skip a case
            continue
        for name in methods:
            result = getattr(suite, name)(*cached, *case)
            if name.startswith("timeraw_"):
                code = result if isinstance(result, str) else "\n".join(reversed(result))
                subprocess.run([sys.executable, "-c", code], check=True)


def main():
    for found in pkgutil.iter_modules(benchmarks.__path__):
        module = importlib.import_module(f"benchmarks.{found.name}")
        for name, suite in inspect.getmembers(module, inspect.isclass):
            methods = [method for method in dir(suite) if method.startswith(PREFIXES)]
            if methods and suite.__module__ == module.__name__:
                print(f"{found.name}.{name}", flush=True)
                run(suite(), methods)


if __name__ == "__main__":
    main()
