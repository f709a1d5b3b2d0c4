"""Aggregations whose buckets the request lists, so that every owner has them all."""

from __future__ import annotations

import numpy as np
import pyarrow as pa

from jitagg.common.validation import Json
from jitagg.kernels.jit import Array
from jitagg.segments.strings import encode_strings
from jitagg.segments.types import KEYWORD, LONG
from jitagg.segments.values import Values
from jitagg.tree.answer import Answer, Buckets
from jitagg.tree.context import Search
from jitagg.tree.multi_bucket import MultiBucket, with_buckets
from jitagg.tree.rendering import to_json
from jitagg.tree.state import BUCKETS, Rows, Scope, State


class FixedBuckets(MultiBucket):
    """In state, a bucket's key is its position in the request."""

    count: int
    """How many buckets each owner has."""

    def names(self, state: State, search: Search) -> list[str]:
        """Each bucket's key, by position."""
        raise NotImplementedError

    def response_order(self, state: State, search: Search) -> Array:
        """The positions, in the order of the response."""
        return np.arange(self.count)

    def positions(self) -> Values:
        """The labels for a keyer."""
        return Values(LONG, np.arange(self.count))

    def select(self, state: State, scope: Scope, search: Search) -> State:
        return with_buckets(state, self._all_buckets(state, np.arange(self.count), search))

    def arrange(self, state: State, search: Search) -> Rows:
        search.expect_buckets(state.size * self.count)
        return self._all_buckets(state, self.response_order(state, search), search)

    def _all_buckets(self, state: State, order: Array, search: Search) -> Rows:
        rows, total = state.tables[BUCKETS], state.size * self.count
        search.breaker.afford(64 * total)
        owners, places = np.divmod(np.arange(total), self.count)
        moves = rows.owners * self.count + order.argsort()[rows.keys[0].data]
        return self.placed(rows, moves, owners, [Values(LONG, order[places])], search)

    def answer_keys(self, rows: Rows, state: State, search: Search) -> dict[str, Values]:
        codes, terms = encode_strings(pa.array(self.names(state, search), pa.large_string()))
        return {self.name: Values(KEYWORD, codes[rows.keys[0].data], terms)}

    def render_keys(self, answer: Answer, buckets: Buckets) -> dict[str, list[Json]]:
        return {} if self.is_keyed else {"key": self.bucket_names(answer, buckets)}

    def bucket_names(self, answer: Answer, buckets: Buckets) -> list[str]:
        return to_json(buckets.keys[self.name])
