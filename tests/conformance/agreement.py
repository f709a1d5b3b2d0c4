"""Run any corpus in this format, list the cases that disagree, and fail below a share that must agree."""

import argparse
import functools
import sys
from pathlib import Path

import pytest

import jitagg
from tests.conformance.corpus import areas, read_cases, read_dataset
from tests.test_conformance import check_case


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path)
    parser.add_argument("--at-least", type=float, default=1.0)
    arguments = parser.parse_args()

    @functools.cache
    def index_of(name):
        dataset = read_dataset(name, arguments.root)
        return jitagg.Index.from_shards(dataset["shards"], mappings=dataset["mappings"])

    cases = [case for area in areas(arguments.root) for case in read_cases(area, arguments.root)]
    agreeing = 0
    for case in cases:
        try:
            check_case(case, lambda request, case=case, **options: index_of(case["dataset"]).search(request, **options))
            agreeing += 1
        except (AssertionError, jitagg.JitaggError, pytest.fail.Exception) as fault:
            print(f"{case['id']}: {fault!r:.200}")
    print(f"{agreeing} of {len(cases)} cases agree")
    return agreeing < arguments.at_least * len(cases)


if __name__ == "__main__":
    sys.exit(main())
