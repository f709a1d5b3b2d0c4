"""The `other_terms` aggregation, which `terms(other=True)` builds. A cluster lacks it."""

from __future__ import annotations

from collections.abc import Collection


def unused_label(label: str, keys: Collection[object]) -> str:
    while label in keys:
        label = f"({label})"
    return label
