"""Run pipelines early, on buckets that have yet to be chosen, so that an `order` can read them."""

from __future__ import annotations

import copy
import dataclasses

from jitagg.tree.aggregation import Aggregation
from jitagg.tree.answer import Answer, Buckets
from jitagg.tree.contents import Bucket
from jitagg.tree.context import Search
from jitagg.tree.pipeline.base import Pipeline, buckets_of, in_running_order
from jitagg.tree.state import Rows, Scope


def rehearsed(node: Bucket, member: Aggregation, rows: Rows, search: Search) -> Answer:
    """The contents of `node`'s rows, with only one member and what that reads. The state is left as it was."""
    part = copy.copy(node)
    part.pipelines = in_running_order([member] if isinstance(member, Pipeline) else [])
    needed = {member, *(read for pipeline in part.pipelines for read in pipeline.reads())}
    part.children = [child for child in node.children if child in needed]
    search = dataclasses.replace(search, max_buckets=None, enclosing=dict(search.enclosing))  # none of it is shown
    contents = part.finish_contents(part.prune_contents(rows.state, Scope.FINAL, search), search)
    keys = {f"{node.name}{position or ''}": key for position, key in enumerate(rows.keys)}
    answer = Answer(node, int(rows.owners.max(initial=0)) + 1, buckets=Buckets(rows.owners, keys, contents))
    return buckets_of(part.run_pipelines(answer, search)).contents
