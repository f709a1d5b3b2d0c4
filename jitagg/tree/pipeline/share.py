"""The `share` pipeline."""

from __future__ import annotations

import copy

import numpy as np

from jitagg.common.errors import JitaggError
from jitagg.tree.aggregation import Aggregation, register
from jitagg.tree.answer import Answer
from jitagg.tree.context import Search
from jitagg.tree.ordering import figures_in
from jitagg.tree.pipeline.base import ParentPipeline, PathOptions, Pipeline, buckets_of
from jitagg.tree.pipeline.buckets_path import KEY, is_multi_bucket


@register("share", PathOptions)
class Share(ParentPipeline):
    """A bucket's count or metric, over that of all the documents that its parent was given, shown or not."""

    is_extension = True

    def check(self) -> None:
        super().check()
        (path,) = self.paths.values()
        nodes = [step.node for step in path.steps]
        if path.stat == KEY or any(isinstance(node, Pipeline) or is_multi_bucket(node) for node in nodes):
            raise JitaggError(
                f"the path [{path.text}] of a [share] must lead to [_count] or to a metric, "
                "through single-bucket aggregations only"
            )
        _, self._enclosing, *_ = self.ancestors()
        self._whole = _hidden_copy(nodes, self._enclosing, f"[whole of {self.path}]")

    def apply(self, parent: Answer, search: Search) -> Answer:
        buckets, (path,) = buckets_of(parent), self.paths.values()
        wholes = figures_in(search.enclosing[self._enclosing.path], [self._enclosing, *self._whole], search)
        with np.errstate(all="ignore"):
            shares = path.read(buckets)[0] / wholes.stats[path.stat].doubles()[buckets.owners]
        self.attach(buckets.contents, shares, parent)
        return parent


def _hidden_copy(nodes: list[Aggregation], parent: Aggregation, name: str) -> list[Aggregation]:
    """Hang a copy of a chain of nodes, with nothing beside it, under `parent`."""
    copies = list(map(copy.copy, nodes))
    for node in copies:
        node.name, node.parent, node.children, node.pipelines, node.is_hidden = name, parent, [], [], True
        node.path = f"{node.path}[whole]"
        parent.children.append(node)
        parent = node
    return copies
