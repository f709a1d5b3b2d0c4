"""Each kind of chart draws the numbers that pandas finds."""

import subprocess
import sys

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot

import jitagg
from tests.conformance.corpus import areas
from tests.helpers import agg, search
from tests.test_display import answered, sales  # noqa: F401

MEAN = {"mean": agg("avg", "price")}
KEYS = ["$x^$", "<img onerror=x>", "_hidden"]


@pytest.fixture(autouse=True)
def _no_windows():
    mpl.use("agg")
    yield
    pyplot.close("all")


@pytest.fixture
def data(sales):  # noqa: F811
    return sales.assign(size=np.resize(list("SML"), len(sales)))


def texts(labels):
    return [label.get_text() for label in labels]


def months(sub=None):
    return agg("date_histogram", "at", sub, calendar_interval="month", time_zone="Europe/Paris")


@pytest.mark.parametrize(("metric", "how"), [(None, "size"), ("mean", "mean")])
def test_terms_are_ranked_bars(data, metric, how):
    ax = search(data, {"shops": agg("terms", "shop", MEAN)}).plot(metric)
    want = data.groupby("shop").price.agg(how).sort_values(ascending=False)
    assert texts(ax.get_yticklabels()) == list(want.index)
    assert [bar.get_width() for bar in ax.patches] == pytest.approx(list(want))
    assert ax.yaxis_inverted()


def test_a_date_part_has_bars_centred_on_a_scale_with_gaps(data):
    data = data[data["at"].dt.hour % 5 > 1]
    ax = search(data, {"hour": agg("date_part", "at", part="hour", time_zone="Europe/Paris")}).plot()
    assert {bar.get_center()[0]: bar.get_height() for bar in ax.patches} == data["at"].dt.hour.value_counts().to_dict()
    assert ax.get_xlabel() == "hour (Europe/Paris)"


def test_an_order_in_the_request_stands(data):
    ax = search(data, {"shops": agg("terms", "shop", order={"_key": "desc"})}).plot()
    assert texts(ax.get_yticklabels()) == list("hgfedcba")


@pytest.mark.parametrize(
    "aggs",
    [{"shop": agg("terms", "shop", {"month": months(MEAN)})}, {"month": months({"shop": agg("terms", "shop", MEAN)})}],
    ids=["dates inside", "dates outside"],
)
def test_dates_are_a_line_for_each_term(data, aggs):
    ax = search(data[: 24 * 100], aggs).plot("mean")
    want = data[: 24 * 100].groupby(["shop", pd.Grouper(key="at", freq="MS")]).price.mean()
    shops = texts(ax.get_legend().get_texts())
    assert sorted(shops) == list("abcdefgh")
    for shop, line in zip(shops, ax.lines, strict=True):
        assert list(pd.to_datetime(line.get_xdata(), utc=True)) == list(want[shop].index)
        assert line.get_ydata() == pytest.approx(want[shop].to_numpy())
    assert "Europe/Paris" in ax.get_xlabel()


def test_a_histogram_has_bars_of_true_width():
    ax = search(pd.DataFrame({"x": [1, 2, 11]}), {"x": agg("histogram", "x", interval=2.5, min_doc_count=1)}).plot()
    assert [(bar.get_x(), bar.get_width(), bar.get_height()) for bar in ax.patches] == [(0, 2.5, 2), (10, 2.5, 1)]


def test_two_levels_of_terms_are_a_heat_map(data):
    ax = search(data, {"shop": agg("terms", "shop", {"size": agg("terms", "size")})}).plot()
    want = pd.crosstab(data.shop, data["size"]).loc[texts(ax.get_yticklabels()), texts(ax.get_xticklabels())]
    assert want.shape == (8, 3)
    assert ax.images[0].get_array().tolist() == want.to_numpy().tolist()


def test_siblings_are_a_grid(data):
    response = search(data, {"shop": agg("terms", "shop", MEAN), "month": months(MEAN), "size": agg("terms", "size")})
    assert [ax.get_title("left") for ax in response.plot()] == ["shop", "month", "size"]
    figure, (left, right) = pyplot.subplots(1, 2)
    assert [*figure.axes[:1], *response.plot("mean", right)] == figure.axes
    assert figure.axes[0] is left


def test_given_axes_are_used(data):
    ax = pyplot.subplot()
    assert search(data, {"shop": agg("terms", "shop")}).plot(ax=ax) is ax
    assert len(pyplot.get_fignums()) == 1


def test_many_buckets_make_few_artists():
    data = pd.DataFrame({"id": np.arange(60_000)})
    bars, bins = search(
        data, {"a": agg("terms", "id", size=60_000), "b": agg("histogram", "id", interval=1)}, max_buckets=None
    ).plot()
    assert "first 25 of 60,000" in bars.get_ylabel()
    assert len(bars.patches) == 25
    assert len(bins.get_children()) < 20


@pytest.mark.parametrize("inner", [None, agg("terms", "k"), agg("date_histogram", "at", calendar_interval="day")])
def test_keys_and_names_stay_text(inner):
    data = pd.DataFrame({"k": KEYS, "at": pd.date_range("2024", periods=3)})
    metric = {"$y^$": agg("value_count", "k")}
    ax = search(data, {"$a^$": agg("terms", "k", {"$b^$": inner | {"aggs": metric}} if inner else metric)}).plot("$y^$")
    ax.figure.canvas.draw()  # as mathematics, each of these is an error
    assert texts(ax.get_legend().get_texts() if ax.get_legend() else ax.get_yticklabels()) == KEYS


def test_an_unknown_metric_suggests_the_nearest(data):
    with pytest.raises(jitagg.JitaggError, match=r"did you mean \[mean\]"):
        search(data, {"shop": agg("terms", "shop", MEAN)}).plot("meen")
    with pytest.raises(jitagg.JitaggError, match=r"no buckets.*\[mean\]"):
        search(data, MEAN).plot()
    assert not pyplot.get_fignums()


def test_a_missing_matplotlib_names_the_extra(data, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(jitagg.JitaggError, match=r"\[plot\] extra"):
        search(data, {"shop": agg("terms", "shop")}).plot()


@pytest.mark.slow
def test_importing_jitagg_leaves_matplotlib_alone():
    subprocess.run([sys.executable, "-c", "import sys, jitagg; assert 'matplotlib' not in sys.modules"], check=True)


@pytest.mark.filterwarnings("ignore:Glyph")
@pytest.mark.parametrize("area", areas())
def test_a_sample_of_recorded_requests_draws(area):
    with_buckets = [response for _, response in answered(area) if "'buckets'" in str(response.to_dict())]
    for response in with_buckets[::25]:
        ax = np.ravel(response.plot())[0]
        ax.figure.draw_without_rendering()
        assert ax.has_data() or texts(ax.texts) == ["no buckets"]
        pyplot.close("all")
