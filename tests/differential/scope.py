"""Where in a request a generator stands, and the choices that depend on it."""

from dataclasses import dataclass, replace

from tests.differential.dice import Dice
from tests.differential.fields import FIELDS, NESTED_PATHS, UNMAPPED

SINGLE = ("filter", "missing", "global", "nested", "reverse_nested")
ZONES = ["UTC", "America/New_York", "Europe/Berlin", "Asia/Kolkata", "Australia/Lord_Howe", "-03:30", "+09:00"]
DATE_FORMATS = [
    "yyyy-MM-dd",
    "yyyy-MM-dd HH:mm",
    "epoch_millis",
    "epoch_second",
    "date_time",
    "basic_date",
    "EEE d MMM yy",
]
NUMBER_FORMATS = ["0.00", "#,##0.0", "000", "#.##", "0.0%"]


@dataclass(frozen=True)
class Scope:
    dice: Dice
    shards: int
    has_nested: bool
    is_small: bool
    path: str = ""
    above: tuple[str, ...] = ()  # the types of the enclosing aggregations

    def at(self, path):
        return replace(self, path=path)

    def under(self, aggregation_type):
        return replace(self, above=(*self.above, aggregation_type))

    @property
    def child_path(self):
        return NESTED_PATHS.get(self.path) if self.has_nested else None

    @property
    def has_one_owner(self):
        return set(self.above) <= set(SINGLE)

    @property
    def is_on_every_shard(self):
        """Otherwise the server hears only from the shards that have the enclosing bucket."""
        return self.shards == 1 or self.has_one_owner

    def field(self, *kinds, where=lambda field: True):
        """A field of one of the kinds. It is now and then unmapped, or out of sight at this path."""
        fitting = [field for field in FIELDS if field.kind in kinds and where(field)]
        if not self.is_small and len(kinds) > 2:  # too many instants to count exactly, or to give a bucket each
            fitting = [field for field in fitting if not field.span]
        visible = [field for field in fitting if field.path == self.path]
        if not visible or self.dice.chance(0.02):
            return self.dice.choice(fitting)
        kind = self.dice.choice([kind for kind in kinds if any(field.kind == kind for field in visible)])
        return self.dice.choice([field for field in visible if field.kind == kind])

    def is_mapped(self, field):
        return field.name not in UNMAPPED and (self.has_nested or not field.path)

    def is_scriptable(self, field):
        return self.is_mapped(field) and field.type != "unsigned_long"

    def is_in_sight(self, field):
        return self.is_mapped(field) and field.path == self.path

    def format(self, field):
        if field.type == "unsigned_long":
            return None
        formats = {"date": DATE_FORMATS, "whole": NUMBER_FORMATS, "fraction": NUMBER_FORMATS}
        return self.dice.choice(formats.get(field.kind, [None]))

    def zone(self):
        return self.dice.choice(ZONES)

    def span(self, field):
        """Two values of the field, in order."""
        return sorted(field.draw(self.dice) for _ in range(2))

    def date_math(self, date):
        return date + self.dice.pick("", "", "||/d", "||+1h/h", "||-1M/M", "||/w", "||+2d")

    def values(self, field, *, formatted=True):
        """The options by which an aggregation reads the field."""
        dice = self.dice
        if field.kind in ("whole", "fraction") and self.is_scriptable(field) and dice.chance(0.1):
            return dice.pick(
                {"field": field.name, "script": dice.pick("_value * 2", "Math.abs(_value)", "Math.floor(_value / 4)")},
                {"script": f"doc['{field.name}'].size() == 0 ? -99 : doc['{field.name}'].value + 1"},
                {"script": {"source": f"doc['{field.name}'].size() * params.k", "params": {"k": 1.5}}},
            )
        if field.kind == "keyword" and self.is_scriptable(field) and dice.chance(0.1):
            return dice.pick(
                {"field": field.name, "script": dice.pick("_value.toUpperCase()", "'<' + _value.length()")},
                {"script": f"doc['{field.name}']"},
                {"script": f"doc['{field.name}'].empty ? null : doc['{field.name}'].value + '!'"},
            )
        source = {"field": field.name}
        if dice.chance(0.2):
            return source | {"missing": field.draw(dice)}
        return source | dice.options(0.15 * formatted, format=self.format(field))
