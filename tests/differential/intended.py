"""Recognise the differences that tests/conformance/BEHAVIOUR.md intends, where the generators cannot avoid them."""

REFUSALS = {
    "illegal_argument_exception",
    "action_request_validation_exception",
    "aggregation_execution_exception",
    "parsing_exception",
    "parse_exception",
    "x_content_parse_exception",
    "query_shard_exception",
    "script_exception",
    "too_many_buckets_exception",
}


def server_crashed(case):
    return "error" in case and case["error"]["type"] not in REFUSALS
