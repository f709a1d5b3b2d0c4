"""Ask jitagg and a real OpenSearch 3.5 the same random requests on fresh data, and print where they differ.

    python -m tests.differential --url http://127.0.0.1:9200 --seed 1 --requests 2000

Each difference is cut down, and printed as a case for tests/conformance.
It replaces the server's indexes named `random_*`.
"""

import argparse
import collections
import json
import sys
import warnings

from opensearchpy import OpenSearch, OpenSearchWarning

import jitagg
from tests.conformance.corpus import differences
from tests.conformance.record import ask, load
from tests.differential.datasets import SHAPES, random_dataset
from tests.differential.dice import Dice
from tests.differential.intended import for_the_server, is_server_fault, remove_intended
from tests.differential.scope import Scope
from tests.differential.shrinking import shrink
from tests.differential.trees import random_case
from tests.test_conformance import AS_A_CLUSTER

AGREEING = ("agree", "both refuse", "only the server fails")


def judge(client, index, case):
    """The verdict on one case, and its details."""
    case = case | ask(client, for_the_server(case))
    try:
        response = index.search(case["request"], threads=2, **AS_A_CLUSTER | case["options"]).to_dict()
        response = json.loads(json.dumps(response, allow_nan=False))
    except jitagg.UnsupportedError as refusal:
        return "unsupported", [str(refusal)]
    except jitagg.JitaggError as refusal:
        return "both refuse" if "error" in case else "only jitagg refuses", [str(refusal)]
    except Exception as crash:
        return "jitagg crashed", [repr(crash)]
    if "error" in case:
        return "only the server fails" if is_server_fault(case) else "only the server refuses", [case["error"]["type"]]
    for answer in (case["expect"], response):
        remove_intended(answer.get("aggregations", {}), case["request"].get("aggs", {}))
    found = differences(case, response)
    return "differ" if found else "agree", found


def report(client, index, case, verdict):
    request = shrink(case["request"], lambda request: judge(client, index, case | {"request": request})[0] == verdict)
    case = case | {"request": request}
    print(f"{verdict}: {json.dumps(case, ensure_ascii=False)}")
    for detail in judge(client, index, case)[1][:3]:
        print(f"    {detail:.300}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--url", required=True)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--requests", type=int, default=2000)
    parser.add_argument("--first", type=int, default=0, help="the number of the first request")
    parser.add_argument(
        "--documents", type=int, default=300, help="the most in a dataset; 70,000 can exhaust the server"
    )
    arguments = parser.parse_args()
    is_small = arguments.documents <= 300
    warnings.simplefilter("ignore", OpenSearchWarning)  # of deprecated aggregations
    client = OpenSearch(arguments.url, timeout=300)

    targets = []
    for shape, (shards, nested) in SHAPES.items():
        name = f"random_{arguments.seed}_{shape}"
        dataset = random_dataset(Dice(name), shards, nested, arguments.documents)
        load(client, name, dataset)
        for layout in ({}, {"segment_size": arguments.documents // 8}):
            index = jitagg.Index.from_shards(dataset["shards"], mappings=dataset["mappings"], **layout)
            targets.append((name, shards, nested, index))

    verdicts = collections.Counter()
    for number in range(arguments.first, arguments.first + arguments.requests):
        dice = Dice(f"{arguments.seed}/{number}")
        name, shards, nested, index = dice.choice(targets)
        case = {"id": f"found/{arguments.seed}-{number}", "dataset": name} | random_case(
            Scope(dice, shards, nested, is_small)
        )
        verdict, _ = judge(client, index, case)
        verdicts[verdict] += 1
        if verdict not in AGREEING:
            report(client, index, case, verdict)
    print(dict(verdicts))
    return not verdicts.keys() <= set(AGREEING)


if __name__ == "__main__":
    sys.exit(main())
