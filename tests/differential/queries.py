"""Random queries."""

from tests.differential.fields import NUMBERS, PROSE, TERMS, point


def random_query(scope, depth=2):
    leaves = [term, terms, range_, range_, range_, exists, pattern, text, query_string, geo, script, constant]
    return scope.dice.choice(leaves + [bool_, bool_, bool_, wrapper, nested] * (depth > 0))(scope, depth)


def term(scope, depth):
    field = scope.field(*TERMS)
    value, dice = field.draw(scope.dice), scope.dice
    variants = {"ip": ["10.0.1.0/24", "2001:db8::/127"], "date": [str(value)[:10], f"{value}||/d"]}
    return {"term": {field.name: dice.choice([value, *variants.get(field.kind, [value, str(value).lower()])])}}


def terms(scope, depth):
    field = scope.field(*TERMS)
    return {"terms": {field.name: scope.dice.several(lambda: field.draw(scope.dice), 0, 8)}}


def range_(scope, depth):
    dice, field = scope.dice, scope.field("keyword", "date", "date", *NUMBERS)
    low, high = scope.span(field)
    options = {}
    if field.kind == "date":
        low, high = (dice.pick(scope.date_math(edge), edge[:10], edge[:13]) for edge in (low, high))
        options = dice.options(time_zone=scope.zone())
    elif field.kind == "whole" and dice.chance(0.2):
        low, high = low + 0.5, high + 0.5
    bounds = dice.options(0.7, **{dice.pick("gt", "gte"): low, dice.pick("lt", "lte"): high})
    return {"range": {field.name: bounds | options}}


def exists(scope, depth):
    return {"exists": {"field": scope.field(*TERMS, "geo_point", "text").name}}


def pattern(scope, depth):
    dice = scope.dice
    name, value = dice.pick(
        ("prefix", dice.pick("c", "b", "c1", "é")),
        ("wildcard", dice.pick("*e*", "c?", "?", "*o?", "B*")),
        ("regexp", dice.pick("c.*", "[a-c].+", "(bee|dog)", ".{1,2}", "c[0-9]")),
    )
    return {name: {scope.field("keyword").name: {"value": value} | dice.options(case_insensitive=True)}}


def text(scope, depth):
    dice = scope.dice
    words = {"query": " ".join(dice.sample(PROSE, dice.randint(1, 3)))}
    return dice.pick(
        {"match": {"prose": words | dice.options(operator="and", minimum_should_match=2)}},
        {"match_phrase": {"prose": words}},
        {"match_phrase_prefix": {"prose": {"query": words["query"][:-1]}}},
        {"multi_match": words | {"fields": ["prose", "word*"]} | dice.options(operator="and", type="most_fields")},
    )


def query_string(scope, depth):
    dice = scope.dice
    clauses = ["word:bee", "count:[0 TO 20}", "price:>10", "prose:fox", "code:c1*", "_exists_:flag", "grade:(a OR b)"]
    lucene = dice.pick(" AND ", " OR ", " ", " AND NOT ", " -", " +").join(dice.sample(clauses, dice.randint(1, 3)))
    simple = dice.pick(" ", " + ", " | ", " -").join(dice.sample(PROSE, dice.randint(1, 3)))
    options = dice.options(default_operator="and")
    return dice.pick(
        {"query_string": {"query": lucene} | options},
        {"simple_query_string": {"query": simple, "fields": ["prose", "word"]} | options},
    )


def geo(scope, depth):
    dice, name = scope.dice, scope.field("geo_point", where=scope.is_mapped).name
    south, north = sorted((point(dice), point(dice)), key=lambda corner: float(corner.split(",")[0]))
    return dice.pick(
        {"geo_distance": {name: north, "distance": dice.pick("200km", "3000mi", 9_000_000)}},
        {"geo_bounding_box": {name: {"top_left": north, "bottom_right": south}}},
    )


def script(scope, depth):
    values = f"doc['{scope.field('whole', where=scope.is_scriptable).name}']"
    return {"script": {"script": f"{values}.size() > 0 && {values}.value % 3 != 1"}}


def constant(scope, depth):
    return {scope.dice.pick("match_all", "match_all", "match_none"): {}}


def bool_(scope, depth):
    dice = scope.dice
    clauses = {
        occur: dice.several(lambda: random_query(scope, depth - 1), 1, most)
        for occur, most in (("must", 1), ("filter", 1), ("should", 3), ("must_not", 2))
    }
    chosen = dice.options(0.4, **clauses)
    return {"bool": chosen | dice.options(0.4 * ("should" in chosen), minimum_should_match=dice.pick(1, 2, "50%", -1))}


def wrapper(scope, depth):
    inner = scope.dice.several(lambda: random_query(scope, depth - 1), 1, 2)
    return scope.dice.pick({"constant_score": {"filter": inner[0]}}, {"dis_max": {"queries": inner}})


def nested(scope, depth):
    if not scope.child_path:
        return bool_(scope, depth)
    return {"nested": {"path": scope.child_path, "query": random_query(scope.at(scope.child_path), depth - 1)}}
