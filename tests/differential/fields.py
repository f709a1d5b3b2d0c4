"""The fields of the random documents, and how a value of each is drawn.

Fractions are multiples of 1/8 wherever they may be summed and sorted by, so that a tie is a tie on both sides.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime

WORDS = ["ant", "bee", "Bee", "cat", "cow", "dog", "éel", "fox", "a b", "10", "9", "", "日本", "😀", "ｚ"]
PROSE = ["red", "Green", "blue", "quick", "slow", "fox", "dog", "the", "42"]
HOUR = 3_600_000
DAY = 24 * HOUR
CLOCK_CHANGES = [1710054000000, 1711846800000, 1712415600000, 1729990800000, 1730613600000]
NEW_YEAR = 1704067200000


@dataclass(frozen=True)
class Field:
    name: str
    type: str
    draw: Callable
    absent: float = 0.15
    multi: bool = False
    mapping: dict = field(default_factory=dict)
    span: int = 0  # of a date field, in milliseconds

    @property
    def path(self):
        return self.name.rpartition(".")[0]

    @property
    def repeats(self):
        """Whether a document may hold one value twice."""
        return self.multi and self.kind not in ("keyword", "ip")

    @property
    def kind(self):
        if self.type in ("long", "integer", "short", "byte", "unsigned_long"):
            return "whole"
        if self.type in ("double", "float", "half_float", "scaled_float"):
            return "fraction"
        return self.type.removesuffix("_nanos")


def iso(millis):
    return datetime.fromtimestamp(millis / 1000, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def word(dice):
    return WORDS[min(dice.randrange(len(WORDS)), dice.randrange(len(WORDS) + 4))]


def code(dice):
    return f"c{int(dice.paretovariate(0.5)) % 90}"


def whole(low, high):
    return lambda dice: dice.randint(low, high)


def eighths(low, high):
    return lambda dice: dice.randint(low * 8, high * 8) / 8


def instant(start, span, step=1):
    return lambda dice: iso(start + dice.randrange(0, span, step))


def near_clock_change(dice):
    return iso(dice.choice(CLOCK_CHANGES) + dice.randint(-12, 12) * HOUR // 4)


def flag(dice):
    return dice.chance(0.6)


def address(dice):
    return dice.pick(f"10.0.{dice.randrange(3)}.{dice.randrange(4)}", "192.168.1.1", f"2001:db8::{dice.randint(1, 4)}")


def point(dice):
    lat, lon, spread = dice.pick((48, 2, 3), (-33, 151, 1), (0, 0, 80), (60, 176, 3), (60, -176, 3))
    return f"{lat + dice.uniform(-spread, spread):.4f},{lon + dice.uniform(-spread, spread):.4f}"


FIELDS = [
    Field("word", "keyword", word),
    Field("words", "keyword", word, multi=True),
    Field("code", "keyword", code, absent=0),
    Field("grade", "keyword", lambda dice: dice.choice("abc"), absent=0),
    Field("prose", "text", lambda dice: " ".join(dice.choices(PROSE, k=4)), mapping={"fielddata": True}),
    Field("count", "long", whole(-20, 60)),
    Field("counts", "integer", whole(-5, 25), multi=True),
    Field("level", "byte", whole(0, 6), absent=0),
    Field("seldom", "short", whole(-50, 50), absent=0.9),
    Field("size", "unsigned_long", whole(0, 40)),
    Field("price", "double", eighths(-20, 80)),
    Field("prices", "double", eighths(-4, 12), multi=True),
    Field("weight", "float", eighths(0, 30), absent=0),
    Field("half", "half_float", eighths(-3, 3)),
    Field("scaled", "scaled_float", eighths(-10, 10), mapping={"scaling_factor": 4}),
    Field("ratio", "double", lambda dice: round(dice.uniform(0.05, 9), 1)),
    Field("flag", "boolean", flag),
    Field("flags", "boolean", flag, multi=True),
    Field("time", "date", instant(NEW_YEAR, 400 * DAY), absent=0, span=400 * DAY),
    Field("times", "date", instant(CLOCK_CHANGES[1] - 2 * DAY, 4 * DAY, HOUR // 4), multi=True, span=4 * DAY),
    Field("change", "date", near_clock_change, span=240 * DAY),
    Field("autumn", "date", instant(CLOCK_CHANGES[4] - 5 * HOUR, 10 * HOUR, 1000), span=10 * HOUR),
    Field("nanos", "date_nanos", instant(NEW_YEAR - HOUR, 2 * HOUR), span=2 * HOUR),
    Field(
        "born",
        "date",
        lambda dice: instant(-3000 * DAY, 9000 * DAY)(dice)[:10],
        mapping={"format": "yyyy-MM-dd||strict_date_optional_time||epoch_millis"},
        span=9000 * DAY,
    ),
    Field("host", "ip", address),
    Field("hosts", "ip", address, multi=True),
    Field("place", "geo_point", point),
    Field("places", "geo_point", point, multi=True),
    Field("ghost", "keyword", word, absent=1),
    Field("void", "double", eighths(0, 9), absent=1),
    Field("items.word", "keyword", word),
    Field("items.words", "keyword", word, multi=True),
    Field("items.count", "long", whole(0, 9), absent=0),
    Field("items.prices", "double", eighths(-4, 12), multi=True),
    Field("items.flag", "boolean", flag),
    Field("items.time", "date", instant(NEW_YEAR, 90 * DAY), span=90 * DAY),
    Field("items.place", "geo_point", point),
    Field("items.parts.grade", "keyword", lambda dice: dice.choice("abc")),
    Field("items.parts.count", "integer", whole(0, 20)),
    Field("items.parts.time", "date", instant(NEW_YEAR, 3 * DAY, 1000), span=3 * DAY),
]
UNMAPPED = ("ghost", "void")
NESTED_PATHS = {"": "items", "items": "items.parts"}  # parent: child
NUMBERS = ("whole", "fraction")
TERMS = ("keyword", "keyword", "whole", "fraction", "boolean", "date", "ip")
