"""Recognise the differences that tests/conformance/BEHAVIOUR.md intends, where the generators cannot avoid them."""

from tests.differential.trees import type_of

REFUSALS = {
    "illegal_argument_exception",
    "action_request_validation_exception",
    "aggregation_execution_exception",
    "parsing_exception",
    "parse_exception",
    "x_content_parse_exception",
    "query_shard_exception",
    "too_many_buckets_exception",
}


def is_server_fault(case):
    """It crashed, or a pipeline's script met a null, which jitagg reads as a gap."""
    return case["error"]["type"] not in REFUSALS


def for_the_server(case):
    """Shards that cut nothing give what `exact_terms` does."""

    def uncut(holder):
        aggs = {name: uncut(node) for name, node in holder.get("aggs", {}).items()}
        cutting = {kind: {"shard_size": 5000} | holder[kind] for kind in ("terms", "multi_terms") if kind in holder}
        return holder | cutting | ({"aggs": aggs} if aggs else {})

    return case | {"request": uncut(case["request"])} if case["options"].get("exact_terms") else case


def remove_intended(bucket, aggs):
    """Edit one side's answers to `aggs`, so that only unintended differences remain."""
    for key, answer in bucket.items():
        if not (node := aggs.get(key.rpartition("#")[2])):
            continue
        if answer.get("meta") == {}:
            del answer["meta"]
        if type_of(node) == "matrix_stats":
            answer["fields"] = sorted(answer["fields"] if answer["doc_count"] else [], key=lambda field: field["name"])
        buckets = answer.get("buckets", [answer])
        listed = list(buckets.values()) if isinstance(buckets, dict) else buckets
        if type_of(node) == "ip_range" and not any(each["doc_count"] for each in listed):
            buckets.clear()
        if type_of(node).endswith("terms") and bucket.get("doc_count") == 0:
            buckets.clear()
        if type_of(node) == "significant_terms":
            buckets.sort(key=lambda each: (-round(each["score"], 9), each["key"]))
            if not answer.get("doc_count"):
                answer.pop("bg_count", None)
        for each in listed:
            remove_intended(each, node.get("aggs", {}))
