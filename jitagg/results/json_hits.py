"""The hits of `top_hits`, from a response's JSON."""

from __future__ import annotations

import copy
import re

import numpy as np
import pandas as pd

from jitagg.kernels.jit import Array
from jitagg.segments.types import LONG
from jitagg.segments.values import Values
from jitagg.tree.answer import Answer, Buckets, spread
from jitagg.tree.hits.collector import DOC, ORIGIN
from jitagg.tree.hits.origins import Origin
from jitagg.tree.metric.top_hits import TopHits
from jitagg.tree.rendering import Objects


def read_hits(node: TopHits, results: Objects) -> Answer:
    groups: list[Objects] = [result["hits"]["hits"] if result else [] for result in results]
    owners, _ = spread(np.array([len(group) for group in groups], np.int64))
    node = copy.copy(node)
    node.origins = [_Recorded([hit for group in groups for hit in group])]
    notes = {ORIGIN: Values(LONG, np.zeros_like(owners)), DOC: Values(LONG, np.arange(len(owners)))}
    return Answer(node, len(results), buckets=Buckets(owners, {}, Answer(node, len(owners), notes=notes)))


class _Recorded(Origin):
    def __init__(self, hits: Objects) -> None:
        self._hits = hits

    def frame(self, docs: Array) -> pd.DataFrame:
        """Each `_id` is a label, and an integer if all are. `docvalue_fields` fill in what the source lacks."""
        hits = [self._hits[doc] for doc in docs]
        rows = [dict(hit.get("_source", {})) for hit in hits]
        for row, hit in zip(rows, hits, strict=True):
            for name, values in hit.get("fields", {}).items():
                row.setdefault(name, values[0] if len(values) == 1 else values)
        labels = [hit.get("_id") for hit in hits]
        are_numbers = all(re.fullmatch("0|[1-9][0-9]{0,17}", str(label)) for label in labels)
        return pd.DataFrame(rows, np.array(list(map(int, labels)), np.int64) if are_numbers else labels)
