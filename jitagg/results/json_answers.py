"""Read a cluster's response back into answers, so that it flattens as our own results do."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from jitagg.common.errors import JitaggError, ParsingError, UnsupportedError, located
from jitagg.common.validation import Json
from jitagg.results.folding import folded
from jitagg.results.frames import tidy_frame
from jitagg.results.json_figures import read_figures
from jitagg.results.json_hits import read_hits
from jitagg.results.json_keys import read_keys
from jitagg.results.json_values import counts, doubles
from jitagg.search.plain import plain
from jitagg.search.request import Request
from jitagg.segments.mappings import Mappings
from jitagg.tree.aggregation import Aggregation
from jitagg.tree.answer import Answer, Buckets
from jitagg.tree.bucket.top_terms import ERROR
from jitagg.tree.metric.base import Figures
from jitagg.tree.metric.top_hits import TopHits
from jitagg.tree.pipeline.base import Pipeline
from jitagg.tree.pipeline.selection import SelectingPipeline
from jitagg.tree.rendering import Objects
from jitagg.tree.single_bucket import SingleBucket
from jitagg.tree.state import DOC_COUNT


def to_frame(
    response: Any, request: Any, path: str | None = None, *, depth: int | None = None, mappings: Json = None
) -> pd.DataFrame:
    """The frame that `Response.to_frame` would give, from a cluster's response and the request that it answers.

    Either may be a dict, JSON text, or a client's object. JSON does not tell every type, such as that of a sum of
    integers or of a result with no value; the index's `mappings` do.
    """
    body, given = plain(getattr(response, "body", response)), plain(request)
    if not isinstance(body, dict) or not isinstance(given, dict):
        raise ParsingError("the response and the request must both be objects")
    root = Request({key: given[key] for key in ("aggs", "aggregations") if key in given}).root
    children = _children(root, [body.get("aggregations", {})], Mappings(mappings))
    return tidy_frame(folded(Answer(root, 1, children=children)), path, depth)


def _children(parent: Aggregation, holders: Objects, mappings: Mappings) -> dict[str, Answer]:
    children = {}
    for node in (*parent.children, *parent.pipelines):
        if not (node.is_hidden or isinstance(node, SelectingPipeline)):
            with located(node.path):
                try:
                    children[node.name] = _answer(node, [_member(holder, node) for holder in holders], mappings)
                except (LookupError, TypeError, ValueError, AttributeError) as error:
                    raise JitaggError(f"the response does not hold the result of a [{node.kind}] here") from error
    return children


def _member(holder: dict[str, Json], node: Aggregation) -> dict[str, Json]:
    """Under `typed_keys` a name has a prefix. Pipelines can leave a result out, and add buckets that hold no other."""
    if node.name in holder:
        return holder[node.name]
    typed = [value for name, value in holder.items() if name.partition("#")[2] == node.name]
    return typed[0] if typed else {} if isinstance(node, Pipeline) or holder.get(DOC_COUNT) == 0 else holder[node.name]


def _answer(node: Aggregation, results: Objects, mappings: Mappings) -> Answer:
    if isinstance(node, SingleBucket):
        return _contents(node, results, mappings)
    if isinstance(node, Figures):
        return Answer(node, len(results), read_figures(node, results, mappings))
    if isinstance(node, TopHits):
        return read_hits(node, results)
    if not node.has_children:
        raise UnsupportedError(f"jitagg cannot read the JSON of a [{node.kind}] into a frame")
    groups = [_listed(result["buckets"]) if result else [] for result in results]
    rows = [row for group in groups for row in group]
    owners = np.arange(len(groups)).repeat([len(group) for group in groups])
    buckets = Buckets(owners, read_keys(node, rows, mappings), _contents(node, rows, mappings))
    return Answer(node, len(results), buckets=buckets)


def _listed(buckets: Json) -> Objects:
    """Keyed buckets, and those of anonymous filters, have no key of their own."""
    return [{"key": key} | row for key, row in (buckets.items() if isinstance(buckets, dict) else enumerate(buckets))]


def _contents(node: Aggregation, rows: Objects, mappings: Mappings) -> Answer:
    stats = {DOC_COUNT: counts([row and row[DOC_COUNT] for row in rows])}
    if getattr(node.options, "show_term_doc_count_error", False):
        stats[ERROR] = counts([row.get(ERROR) for row in rows])
    if node.kind == "significant_terms":
        stats["score"] = doubles([row["score"] for row in rows])
        stats["bg_count"] = counts([row["bg_count"] for row in rows])
    return Answer(node, len(rows), stats, children=_children(node, rows, mappings))
