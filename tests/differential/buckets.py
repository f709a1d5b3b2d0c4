"""Random bucket aggregations. Options that BEHAVIOUR.md lists as intended differences are left out."""

from datetime import UTC, datetime

from tests.differential.fields import DAY, HOUR, NUMBERS, TERMS, point
from tests.differential.queries import random_query

HISTOGRAMS = ("histogram", "date_histogram", "auto_date_histogram")
CALENDAR = {
    "minute": 60_000,
    "1h": HOUR,
    "day": DAY,
    "1w": 7 * DAY,
    "month": 30 * DAY,
    "1q": 90 * DAY,
    "year": 365 * DAY,
}
FIXED = {
    "10m": HOUR // 6,
    "45m": HOUR * 3 // 4,
    "2h": 2 * HOUR,
    "7h": 7 * HOUR,
    "1d": DAY,
    "30d": 30 * DAY,
    "999d": 999 * DAY,
}


def random_bucket(scope):
    """The type, its options, and the scope of its children."""
    has_sound_background = not scope.has_nested and scope.is_on_every_shard
    generators = [terms] * 4 + [histogram, date_histogram, filter_] * 2
    generators += [multi_terms, rare_terms, auto_date_histogram, range_, date_range, ip_range, geo_distance]
    generators += [filters, adjacency_matrix, missing, geohash_grid, geotile_grid]
    generators += [global_] * (not scope.above) + [significant_terms] * has_sound_background
    generators += [composite] * 3 * (set(scope.above) <= {"nested"})
    generators += [nested] * 6 * bool(scope.child_path) + [reverse_nested] * 6 * ("nested" in scope.above)
    if "auto_date_histogram" in scope.above:  # the server cuts and fills its children's buckets before it merges them
        generators = [filter_, filters, range_, missing, adjacency_matrix] + [nested] * bool(scope.child_path)
    generator = scope.dice.choice(generators)
    name, options = generator.__name__.rstrip("_"), generator(scope)
    below = scope.under(name)
    return name, options, below.at(options.get("path", "")) if name.endswith("nested") else below


def _term_filter(scope, field):
    dice = scope.dice
    listed = [dice.several(lambda: field.draw(dice), 1, 6) for _ in range(2)]
    is_listable = field.type not in ("boolean", "unsigned_long", "scaled_float")
    choices = [dice.options(0.6 * is_listable, include=listed[0], exclude=listed[1])]
    if field.kind == "keyword":
        choices.append(dice.options(0.6, include=dice.pick("c.*", ".{1,3}"), exclude=dice.pick(".*e.*", "c1.?")))
    choices.append({"include": {"partition": dice.randrange(2), "num_partitions": dice.randint(2, 3)}})
    return dice.choice(choices) if dice.chance(0.2) else {}


def _sizes(scope):
    dice = scope.dice
    return dice.options(0.6, size=dice.randint(1, 7)) | dice.options(
        0.15, shard_size=dice.randint(1, 12), min_doc_count=dice.pick(2, 5, *[0] * scope.is_on_every_shard)
    )


def _date_script(scope):
    dice, values = scope.dice, f"doc['{scope.field('date', where=scope.is_mapped).name}']"
    zoned = dice.pick("", f".withZoneSameInstant(ZoneId.of('{scope.zone()}'))", ".plusDays(3)")
    part = dice.pick("getHour()", "monthValue", "getDayOfWeekEnum().getValue()", "getYear() / 10", "dayOfYear % 7")
    script = f"{values}.size() == 0 ? -1 : {values}.value{zoned}.{part}"
    return {"script": script} | dice.options(value_type="long")


def terms(scope):
    dice, field = scope.dice, scope.field(*TERMS, "text")
    source = scope.values(field) if dice.chance(0.93) else _date_script(scope)
    hints = dice.options(
        0.15, collect_mode=dice.pick("breadth_first", "depth_first"), execution_hint=dice.pick("map", "global_ordinals")
    )
    if field.path != scope.path:
        return source
    hints |= dice.options(0.2 * (scope.shards == 1), show_term_doc_count_error=True)
    return (
        source | _sizes(scope) | hints | (_term_filter(scope, field) if source.keys() <= {"field", "missing"} else {})
    )


def multi_terms(scope):
    dice = scope.dice
    sources = dice.several(lambda: scope.values(scope.field(*TERMS)), 2, 3)
    return {"terms": sources} | _sizes(scope)


def rare_terms(scope):
    field = scope.field("keyword", "whole", "ip", "boolean", "date", where=lambda field: not field.repeats)
    options = scope.dice.options(0.5, max_doc_count=scope.dice.randint(1, 5))
    return (
        {"field": field.name}
        | options
        | scope.dice.options(missing=field.draw(scope.dice))
        | _term_filter(scope, field)
    )


def significant_terms(scope):
    dice, field = scope.dice, scope.field("keyword", "keyword", "whole", "boolean", "date", "ip")
    flags = {"include_negatives": dice.chance(0.5)}
    heuristic = dice.pick(
        {}, {"jlh": {}}, {"gnd": {}}, {"percentage": {}}, {"chi_square": flags}, {"mutual_information": flags}
    )
    options = dice.options(0.4, min_doc_count=dice.randint(1, 4))
    if heuristic.keys() <= {"jlh", "percentage"}:
        options |= dice.options(background_filter=random_query(scope, 0))
    return {"field": field.name, "size": 500} | heuristic | options | _term_filter(scope, field)


def _histogram_options(scope, field):
    dice = scope.dice
    options = dice.options(min_doc_count=dice.pick(0, 1, 3), keyed=True)
    low, high = scope.span(field)
    if field.kind == "date" and dice.chance(0.3):
        low, high = f"{low}||-1h/h", f"{high}||+1d/d"
    bounds = dice.options(0.8, min=low, max=high)
    return options | dice.pick({}, {}, {}, {"extended_bounds": bounds}, {"hard_bounds": bounds})


def histogram(scope):
    dice, field = scope.dice, scope.field(*NUMBERS)
    options = _histogram_options(scope, field)
    offset = dice.options(offset=dice.pick(1, -2.5, 13)) if "hard_bounds" not in options else {}
    return scope.values(field) | {"interval": dice.pick(2.5, 3.3, 5, 7, 10, 25)} | options | offset


def _date_interval(scope, field):
    dice = scope.dice
    name, lengths = dice.pick(("calendar_interval", CALENDAR), ("fixed_interval", FIXED))
    fitting = [interval for interval, length in lengths.items() if field.span / length < 130]
    options = dice.options(0.5, time_zone=scope.zone()) | dice.options(offset=dice.pick("+6h", "-30m", "1d"))
    return {name: dice.choice(fitting[:3])} | options


def date_histogram(scope):
    field = scope.field("date")
    options = _histogram_options(scope, field)
    source = scope.values(field, formatted=not any(name.endswith("bounds") for name in options))
    interval = _date_interval(scope, field)
    if scope.above and "extended_bounds" in options:
        interval.pop("offset", None)
    return source | interval | options


def auto_date_histogram(scope):
    dice, field = scope.dice, scope.field("date", where=lambda field: not field.multi and field.type == "date")
    options = dice.options(time_zone=scope.zone(), minimum_interval=dice.pick("minute", "hour", "day", "month"))
    return scope.values(field) | dice.options(0.8, buckets=dice.randint(1, 20)) | options


def _ranges(dice, draw_span):
    def one():
        edges = dice.options(0.75, **dict(zip(("from", "to"), draw_span(), strict=True)))
        return edges | dice.options(key=f"r{dice.randrange(10**6)}")

    ranges = {str(each): each for each in dice.several(one, 1, 4)}
    return {"ranges": list(ranges.values())} | dice.options(keyed=True)


def range_(scope):
    field = scope.field(*NUMBERS)
    return scope.values(field) | _ranges(scope.dice, lambda: scope.span(field))


def date_range(scope):
    field = scope.field("date", where=lambda field: field.type == "date")
    ranges = _ranges(scope.dice, lambda: map(scope.date_math, scope.span(field)))
    return scope.values(field, formatted=False) | ranges | scope.dice.options(time_zone=scope.zone())


def ip_range(scope):
    dice, field = scope.dice, scope.field("ip")
    options = _ranges(dice, lambda: scope.span(field))
    options["ranges"] += [{"mask": dice.pick("10.0.1.0/24", "10.0.0.0/31", "2001:db8::/126")}] * dice.randint(0, 1)
    return scope.values(field) | options


def geo_distance(scope):
    dice = scope.dice
    options = dice.options(0.7, unit=dice.pick("km", "mi")) | dice.options(distance_type="plane")
    ranges = _ranges(dice, lambda: sorted(dice.sample([100, 300, 2500.5, 9000, 5_000_000], 2)))
    ranges["ranges"].sort(key=lambda ring: ring.get("from", 0))
    return scope.values(scope.field("geo_point")) | {"origin": point(dice)} | options | ranges


def _grid(scope, precision):
    dice = scope.dice
    options = dice.options(0.8, precision=precision, size=dice.randint(1, 7))
    bounds = {"top_left": dice.pick("70,-20", "50,150"), "bottom_right": dice.pick("-40,100", "1,-170")}
    return scope.values(scope.field("geo_point")) | {"shard_size": 5000} | options | dice.options(bounds=bounds)


def geohash_grid(scope):
    return _grid(scope, scope.dice.randint(1, 4))


def geotile_grid(scope):
    return _grid(scope, scope.dice.randint(0, 8))


def filter_(scope):
    return random_query(scope)


def _named_queries(scope):
    return {name: random_query(scope, 1) for name in scope.dice.sample("zaBm", scope.dice.randint(1, 3))}


def filters(scope):
    dice, named = scope.dice, _named_queries(scope)
    options = dice.options(other_bucket=dice.chance(0.8), other_bucket_key="rest")
    return {"filters": dice.pick(named, list(named.values()))} | options


def adjacency_matrix(scope):
    return {"filters": _named_queries(scope)} | scope.dice.options(separator="+", show_only_intersecting=True)


def missing(scope):
    return scope.values(scope.field(*TERMS, where=scope.is_mapped), formatted=False)


def global_(scope):
    return {}


def nested(scope):
    return {"path": scope.dice.pick(scope.child_path, scope.child_path, "items.parts")}


def reverse_nested(scope):
    return scope.dice.options(0.5 * (scope.path == "items.parts"), path="items")


def _composite_source(scope):
    dice = scope.dice
    if not scope.path and dice.chance(0.1):
        options = dice.options(0.4, order="desc", missing_bucket=True)
        return {"geotile_grid": {"field": "place", "precision": 3} | options}, f"3/{dice.randrange(8)}/3"
    name, kinds = dice.pick(("terms", TERMS), ("terms", TERMS), ("histogram", NUMBERS), ("date_histogram", ["date"]))

    def is_sound(field):
        return scope.is_in_sight(field) and not field.repeats and field.name != "born"

    field = scope.field(*kinds, where=is_sound)
    options = {"field": field.name} | dice.options(0.4, order=dice.pick("asc", "desc"))
    if dice.chance(0.3):
        options |= {"missing_bucket": True} | dice.options(0.5, missing_order=dice.pick("first", "last"))
    after = None if "missing_bucket" in options and dice.chance(0.3) else field.draw(dice)
    if name == "histogram":
        options["interval"] = dice.pick(2.5, 5, 10)
    elif name == "date_histogram":
        options |= _date_interval(scope, field) | dice.options(0.7, format="strict_date_optional_time")
    if after and field.kind == "date" and "format" not in options:
        after = round(datetime.fromisoformat(after).replace(tzinfo=UTC).timestamp() * 1000)
    return {name: options}, after


def composite(scope):
    dice = scope.dice
    sources = dict(enumerate(dice.several(lambda: _composite_source(scope), 1, 3)))
    after = {f"s{number}": after for number, (_, after) in sources.items()}
    options = dice.options(0.4, size=dice.randint(1, 15), after=after)
    return {"sources": [{f"s{number}": source} for number, (source, _) in sources.items()]} | options
