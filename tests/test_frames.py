"""`Response.to_frame`."""

import pandas as pd
import pytest

import jitagg
from tests.helpers import agg, search

SALES = pd.DataFrame(
    {
        "shop": ["n", "n", "s", "n"],
        "units": pd.array([1, 2, 2, 2], "int8"),
        "paid": [True, False, True, True],
        "at": pd.to_datetime(["2024-01-31 23:30", "2024-03-01 00:00", "2024-01-05 00:00", "2024-01-06 00:00"]).as_unit(
            "us"
        ),
    }
)
NESTED = {
    "shop": agg(
        "terms", "shop", {"all": agg("sum", "units"), "paid": agg("terms", "paid", {"u": agg("stats", "units")})}
    )
}


def test_a_row_for_each_innermost_bucket_with_its_parents_metrics():
    frame = search(SALES, NESTED).to_frame()
    assert list(frame) == ["shop", "paid", "doc_count", "all", "u.count", "u.min", "u.max", "u.avg", "u.sum"]
    assert frame.iloc[:, :4].to_numpy().tolist() == [["n", True, 2, 5], ["n", False, 1, 5], ["s", True, 1, 2]]
    assert (frame.shop.dtype, frame.paid.dtype, frame["u.sum"].dtype) == (SALES.shop.dtype, bool, "int64")


def test_depth_stops_early():
    assert search(SALES, NESTED).to_frame(depth=1).to_dict("list") == {
        "shop": ["n", "s"],
        "doc_count": [3, 1],
        "all": [5, 2],
    }


def test_an_empty_result_keeps_its_columns():
    frame = search(SALES, NESTED, query={"match_none": {}}).to_frame()
    assert frame.empty
    pd.testing.assert_series_equal(frame.dtypes, search(SALES, NESTED).to_frame().dtypes)


def test_metrics_alone_give_one_row_in_their_own_types():
    frame = search(SALES, {"last": agg("max", "at"), "mean": agg("avg", "units")}).to_frame()
    assert frame.to_dict("records") == [{"last": pd.Timestamp("2024-03-01"), "mean": 1.75}]
    assert frame["last"].dtype == SALES["at"].dtype


def test_date_keys_come_in_the_zone_that_they_were_rounded_in():
    frame = search(
        SALES, {"month": agg("date_histogram", "at", calendar_interval="month", time_zone="Asia/Tokyo")}
    ).to_frame()
    assert frame.month.tolist() == list(pd.date_range("2024-01", periods=3, freq="MS", tz="Asia/Tokyo"))
    assert (str(frame.month.dt.tz), frame.doc_count.tolist()) == ("Asia/Tokyo", [2, 1, 1])


def test_siblings_need_a_path():
    response = search(SALES, {"shop": agg("terms", "shop", {"a": agg("terms", "paid"), "b": agg("terms", "units")})})
    with pytest.raises(jitagg.JitaggError, match="'shop>a', 'shop>b'"):
        response.to_frame()
    frame = response.to_frame("shop>b")
    assert (frame.b.tolist(), frame.b.dtype) == ([2, 1, 2], "int8")


def test_a_clash_of_names_is_refused():
    with pytest.raises(jitagg.JitaggError, match=r"two columns would be named \[x\]"):
        search(SALES, {"x": agg("terms", "shop", {"x": agg("sum", "units")})}).to_frame()


def test_editing_a_frame_leaves_the_response_alone():
    response = search(SALES, NESTED)
    frame = response.to_frame()
    frame.loc[:, "doc_count"] = 0
    assert response.to_frame().doc_count.tolist() == [2, 1, 1]
