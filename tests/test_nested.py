import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import jitagg as ja
from tests.helpers import agg, answer, each_layout, search


def make_orders(count, kinds):
    rng = np.random.default_rng(1)

    def item():
        parts = [{"grams": int(grams)} for grams in rng.integers(0, 9, rng.integers(3))]
        return {"kind": int(rng.integers(kinds)), "cost": int(rng.integers(20)), "parts": parts}

    return [
        {
            "id": id,
            "tags": rng.choice(list("abc"), 2, False).tolist(),
            "items": [item() for _ in range(rng.integers(5))],
        }
        for id in range(count)
    ]


ORDERS = make_orders(150, 100)
ITEMS = pd.json_normalize(ORDERS, "items", ["id", "tags"]).rename_axis("item").reset_index()
PARTS = ITEMS.explode("parts").dropna().assign(grams=lambda parts: parts.parts.str["grams"])
each_form = pytest.mark.parametrize("form", [list, pd.DataFrame, pa.Table.from_pylist])


def nested(path, **sub):
    return agg("nested", sub=sub, path=path)


def back(path=None, **sub):
    return agg("reverse_nested", sub=sub, **({"path": path} if path else {}))


@each_layout
@each_form
def test_there_and_back_under_a_multi_valued_parent(layout, form):
    kinds = agg("terms", "items.kind", {"orders": back(ids=agg("sum", "id"))}, size=1000)
    frame = search(
        form(ORDERS), {"tag": agg("terms", "tags", {"items": nested("items", kind=kinds)})}, layout
    ).to_frame()
    want = (
        ITEMS.explode("tags").drop_duplicates(["tags", "kind", "id"]).groupby(["tags", "kind"]).id.agg(["size", "sum"])
    )
    assert frame.set_index(["tag", "kind"]).sort_index().to_numpy().tolist() == want.to_numpy().tolist()


@each_layout
@each_form
def test_back_to_each_level(layout, form):
    grams = agg("terms", "items.parts.grams", {"items": back("items", cost=agg("sum", "items.cost")), "orders": back()})
    buckets = answer(form(ORDERS), nested("items.parts", grams=grams), layout)["grams"]["buckets"]
    assert len(buckets) == PARTS.grams.nunique()
    for bucket in buckets:
        parts = PARTS[PARTS.grams == bucket["key"]]
        items = parts.drop_duplicates("item")
        assert bucket["doc_count"] == len(parts)
        assert bucket["items"] == {"doc_count": len(items), "cost": {"value": items.cost.sum()}}
        assert bucket["orders"]["doc_count"] == parts.id.nunique()


@each_layout
def test_parent_counts_once_though_its_children_come_in_several_blocks(layout):
    orders = [{"items": [{"k": "x"}, {"k": None}, {"k": ["x", "y"]}]}] * 30
    terms = agg("terms", "items.k", {"orders": back()}, missing="x")
    buckets = answer(orders, nested("items", k=terms), layout)["k"]["buckets"]
    assert [(bucket["doc_count"], bucket["orders"]["doc_count"]) for bucket in buckets] == [(90, 30), (30, 30)]


def test_parent_counts_once_across_the_steps_of_a_composite():
    orders = [{"items": [{"k": k % 3000} for k in range(9000)]}] * 2
    page = agg("composite", sub={"orders": back()}, sources=[{"k": agg("terms", "items.k")}], size=2)
    assert [
        bucket["orders"]["doc_count"] for bucket in answer(orders, nested("items", page=page))["page"]["buckets"]
    ] == [2, 2]


@each_layout
@each_form
def test_nested_hits_tell_their_place(layout, form):
    top = agg("top_hits", sort={"items.parts.grams": "desc"}, size=20)
    response = search(form(ORDERS), {"parts": nested("items.parts", top=top)}, layout)
    want = PARTS.sort_values("grams", ascending=False, kind="stable")[:20]
    assert list(response.to_frame()["top.grams"].items()) == list(zip(want.id, want.grams, strict=True))
    for hit in response["aggregations"]["parts"]["top"]["hits"]["hits"]:
        outer, inner = hit["_nested"], hit["_nested"]["_nested"]
        assert (
            ORDERS[int(hit["_id"])][outer["field"]][outer["offset"]][inner["field"]][inner["offset"]] == hit["_source"]
        )


def test_shards_may_lack_the_path():
    index = ja.Index.from_shards([[{"id": 1}], [{"id": 2, "items": []}], [{"id": 4, "items": [{"n": 5}, {"n": 6}]}]])
    items = nested("items", n=agg("sum", "items.n"), orders=back(ids=agg("sum", "id")), top=agg("top_hits"))
    result = index.search({"aggs": {"items": items}})["aggregations"]["items"]
    assert (result["n"]["value"], result["orders"]) == (11, {"doc_count": 1, "ids": {"value": 4}})
    assert [hit["_source"] for hit in result["top"]["hits"]["hits"]] == [{"n": 5}, {"n": 6}]


@pytest.mark.parametrize(
    ("aggregation", "message"),
    [
        (back(), "inside a"),
        (nested("itmes"), "items"),
        (nested("id"), "not nested"),
        (nested("items.parts", up=nested("items")), "not nested inside"),
        (nested("items", down=back("items.parts")), "does not hold"),
        (nested("items", ids=agg("sum", "id")), "reverse_nested"),
    ],
)
def test_wrong_paths_are_refused(aggregation, message):
    with pytest.raises(ja.JitaggError, match=message):
        answer(ORDERS, aggregation)
