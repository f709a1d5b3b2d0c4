"""Cut a request down to the part that matters."""

NEEDED = ["sort", "percents", ("size", 0), ("size", 500), ("shard_size", 5000)]  # or the answers may rightly differ


def shrink(request, still_fails):
    while smaller := next(filter(still_fails, _simpler(request)), None):
        request = smaller
    return request


def _simpler(value):
    """The value with one part dropped, or with one aggregation replaced by its children."""
    if isinstance(value, list):
        for position, item in enumerate(value):
            before, after = value[:position], value[position + 1 :]
            if before or after:
                yield before + after
            yield from ([*before, simpler, *after] for simpler in _simpler(item))
    elif isinstance(value, dict):
        for key in value:
            if key not in NEEDED and (key, value[key]) not in NEEDED:
                yield {other: item for other, item in value.items() if other != key}
        for node in value.get("aggs", {}).values():
            if "aggs" in node:
                yield value | {"aggs": node["aggs"]}
        for key, item in value.items():
            if key not in NEEDED:
                yield from (value | {key: simpler} for simpler in _simpler(item))
