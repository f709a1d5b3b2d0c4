"""The code in the README and the docs runs, and the docs name all that the code offers."""

import pkgutil
import re
import subprocess
import sys
from pathlib import Path

import pytest
from msgspec.inspect import type_info

import jitagg
from jitagg.common.validation import _structs
from jitagg.query import QUERIES
from jitagg.script import ScriptSpec
from jitagg.search.options import SearchOptions
from jitagg.search.request import _Body
from jitagg.segments.mappings import _TYPES
from jitagg.tree.aggregation import AGGREGATIONS
from jitagg.tree.bucket.composite_sources import SOURCES

ROOT = Path(__file__).parent.parent
BLOCK = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))], ids=lambda p: p.name
)
def test_a_page_runs_from_top_to_bottom(page, tmp_path):
    script = tmp_path / "page.py"  # in a process of its own, as a page may register plugins
    script.write_text("\n".join(BLOCK.findall(page.read_text("utf-8"))), "utf-8")
    result = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:)([\w./-]+)(?:#[\w-]*)?\)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def text_of(*pages):
    return "\n".join((ROOT / "docs" / f"{page}.md").read_text("utf-8") for page in pages)


def section(heading):
    return text_of("reference").split(f"# {heading}\n")[1].split("\n## ")[0]


def names_in(text):
    return {word for code in re.findall(r"`([^`\n]+)`", text) for word in re.findall(r"\w+", code)}


def bundled(registry):
    """Without the plugins of other tests, and the hidden nodes, whose names have brackets."""
    return {
        name: cls for name, cls in registry.classes.items() if cls.__module__.startswith("jitagg.") and "[" not in name
    }


def options_of(options_type):
    """At every depth, but for those of a script, which has its own page."""
    structs = (struct for struct in _structs(type_info(options_type)) if struct.cls is not ScriptSpec)
    return {field.encode_name for struct in structs for field in struct.fields}


@pytest.mark.parametrize("name", bundled(AGGREGATIONS))
def test_an_aggregation_has_a_row_with_all_its_options(name):
    rows = [line.split("|")[1:] for line in section("Aggregations").splitlines() if line.startswith("|")]
    [own] = ["".join(rest) for first, *rest in rows if name in names_in(first)]
    groups = [rest[0] for first, *rest in rows if first.startswith(" *") and first.strip() in own]
    assert options_of(AGGREGATIONS.classes[name].options_type) - names_in(own + "".join(groups)) == set()


@pytest.mark.parametrize("name", bundled(QUERIES))
def test_a_query_and_its_options_are_named(name):
    assert name in names_in(section("Queries"))
    assert options_of(QUERIES.classes[name].options_type) - names_in(section("Queries")) == set()


def test_the_rest_of_the_interface_is_named():
    sources = {option for cls in SOURCES.classes.values() for option in options_of(cls.options_type)}
    methods = {name for cls in (jitagg.Index, jitagg.Response) for name in vars(cls) if not name.startswith("_")}
    assert {*jitagg.__all__, *methods} - names_in(section("API") + section("Errors")) == set()
    assert options_of(SearchOptions) - names_in(section("Search options")) == set()
    assert options_of(_Body) - names_in(text_of("reference")) == set()
    assert {*SOURCES.classes, *sources} - names_in(text_of("composite") + section("Shared options")) == set()
    assert _TYPES - names_in(section("Field types")) == set()


def test_all_that_is_unsupported_is_named():
    types = [cls.options_type for registry in (AGGREGATIONS, QUERIES) for cls in bundled(registry).values()]
    structs = [struct.cls for options_type in (_Body, *types) for struct in _structs(type_info(options_type))]
    lacking = {*AGGREGATIONS.lacking, *QUERIES.lacking, *(name for cls in structs for name in cls.unsupported)}
    assert lacking - names_in(section("Unsupported")) == set()


LIMITS = {
    "Aggregations in a request": "tree.parsing:MAX_AGGREGATIONS",
    "Depth of aggregations": "tree.parsing:MAX_DEPTH",
    "Buckets that one aggregation collects": "tree.ordinals:MOST_BUCKETS",
    "Sources of a `composite`": "tree.bucket.composite:MAX_SOURCES",
    "Fields of a `matrix_stats`": "tree.metric.matrix_stats:MAX_FIELDS",
    "Sort keys of hits": "tree.hits.sorting:MAX_KEYS",
    "`percents` or `values` of a metric": "tree.metric.percentiles:MAX_POINTS",
    "Forecasts of a `moving_avg`": "tree.pipeline.moving_avg:MAX_PREDICTIONS",
    "Values in all the windows of a Holt-Winters": "tree.pipeline.windows:MAX_SEASONAL_STEPS",
    "Clauses in a query": "query.base:MAX_CLAUSES",
    "Depth of a query": "query.base:MAX_DEPTH",
    "Characters in a regular expression or wildcard": "query.patterns:MAX_PATTERN_LENGTH",
    "Depth of groups in a regular expression": "query.patterns:MAX_GROUP_DEPTH",
    "Characters in a script": "script.syntax:MAX_LENGTH",
    "Depth of a script": "script.checker:MAX_DEPTH",
    "Bytes in a string that a script makes": "script.strings:MAX_STRING",
    "Bytes of text that a script holds for a shard": "script.distinct:MAX_BYTES",
    "Characters in a date format": "segments.dates.formats:MAX_PATTERN_LENGTH",
    "Characters in a date with its math": "segments.dates.math:MAX_EXPRESSION_LENGTH",
    "Characters in a number format": "segments.decimals:MAX_PATTERN_LENGTH",
    "Depth of objects and lists, in data and mappings": "segments.mappings:MAX_DEPTH",
    "Rows in a shard, or values in one of its columns": "segments.sources.cells:MAX_SIZE",
    "`shards` of an index": "index:MAX_SHARDS",
    "Dimensions of a star-tree": "search.star_tree.building:MAX_DIMENSIONS",
}


@pytest.mark.parametrize(("what", "constant"), LIMITS.items(), ids=LIMITS.values())
def test_a_stated_limit_is_that_of_the_code(what, constant):
    assert f"| {what} | {pkgutil.resolve_name(f'jitagg.{constant}'):,} |" in text_of("limits")
