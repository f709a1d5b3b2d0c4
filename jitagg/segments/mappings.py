"""OpenSearch's mappings, validated and laid out by dotted name."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Annotated, Literal

import msgspec

from jitagg.common.errors import MappingError, ParsingError, UnsupportedError, suggestion
from jitagg.common.validation import Json, Natural, Options, validate
from jitagg.segments.types import FieldType, Kind

MAX_DEPTH = 50
"""How deep objects and lists may nest, in mappings and in data."""

INDEX_FIELD = "_index"
"""Every document has it, which makes it the way in which SQL front ends count rows."""
METADATA_FIELDS = {
    *("_doc_count", "_field_names", "_id", "_ignored", "_nested_path", "_primary_term", "_routing", "_seq_no"),
    *("_size", "_source", "_version"),
}
"""A cluster adds these to its documents. Here they exist only as ordinary columns."""

_KINDS: dict[str, Kind] = {
    **dict.fromkeys(["byte", "short", "integer", "long", "unsigned_long"], "long"),
    **dict.fromkeys(["half_float", "float", "double", "scaled_float"], "double"),
    **dict.fromkeys(["keyword", "constant_keyword", "wildcard"], "keyword"),
    **dict.fromkeys(["text", "match_only_text"], "text"),
    **dict.fromkeys(["date", "date_nanos"], "date"),
    "boolean": "boolean",
    "ip": "ip",
    "geo_point": "geo_point",
}
_TYPES = {*_KINDS, "object", "nested", "alias"}

# These say how a cluster stores, scores or admits documents, and change no answer.
_STORAGE = {
    *("_data_stream_timestamp", "_field_names", "_meta", "_routing", "_size", "_source", "boost", "coerce"),
    *("composite", "doc_values", "eager_global_ordinals", "ignore_z_value", "index", "index_options"),
    *("index_phrases", "index_prefixes", "meta", "norms", "similarity", "skip_list", "store", "subobjects"),
    *("synthetic_source_keep", "term_vector", "time_series_dimension", "time_series_metric", "use_similarity"),
}
# Settings that jitagg lacks, with the values at which they change nothing.
_FIELD_DEFAULTS: dict[str, tuple[Json, ...]] = {
    "analyzer": ("standard", "default"),
    "search_analyzer": ("standard", "default"),
    "search_quote_analyzer": ("standard", "default"),
    "normalizer": (None,),
    "locale": ("ROOT", "en", "en_US", "en-US"),
    "position_increment_gap": (100,),
    "split_queries_on_whitespace": (False,),
    "fielddata_frequency_filter": (),
    "script": (),
}
_DYNAMIC_DEFAULTS: dict[str, tuple[Json, ...]] = {
    "dynamic_templates": ([],),
    "dynamic_date_formats": (),
    "numeric_detection": (False,),
}
_COMPUTED = ("derived", "runtime")
_SET_ASIDE = {*_STORAGE, *_FIELD_DEFAULTS, *_DYNAMIC_DEFAULTS, *_COMPUTED}


class Property(Options):
    """What the mappings say of one field or object."""

    type: str = "object"
    properties: dict[str, dict[str, Json]] = {}
    fields: dict[str, dict[str, Json]] = {}
    dynamic: (
        bool | Literal["true", "false", "runtime", "strict", "strict_allow_templates", "false_allow_templates"] | None
    ) = None
    enabled: bool = True
    date_detection: bool = True
    include_in_parent: bool = False
    include_in_root: bool = False
    path: str | None = None
    format: str | None = None
    scaling_factor: Annotated[float, msgspec.Meta(gt=0)] | None = None
    value: str | int | float | None = None
    null_value: Json = None
    ignore_above: Natural | None = None
    ignore_malformed: bool = False
    fielddata: bool = False
    copy_to: str | list[str] = []

    def __post_init__(self) -> None:
        for type, needed in ("alias", "path"), ("scaled_float", "scaling_factor"):
            if self.type == type and getattr(self, needed) is None:
                raise ValueError(f"the type [{type}] needs [{needed}]")

    @property
    def is_object(self) -> bool:
        return self.type in ("object", "nested")

    def field_type(self) -> FieldType:
        kind = _KINDS[self.type]
        mapping = "" if self.type == kind else self.type
        return FieldType(
            kind, mapping, self.scaling_factor, "ns" if mapping == "date_nanos" else "ms", None, self.format
        )


class Mappings:
    """Every described name, with the names in the data that feed it."""

    def __init__(self, raw: Json = None) -> None:
        self.properties: dict[str, Property] = {}
        self._owners: dict[str, str] = {}
        self._copied: dict[str, list[str]] = {}
        self._lacking: dict[str, str] = {}
        self.index_name, raw = _unwrapped({} if raw is None else raw)
        self._root = self._add(None, raw, "mappings")
        self.detects_dates = self._root.date_detection
        self._lacking_dynamic = _first_changed(raw, _DYNAMIC_DEFAULTS)
        for section in _COMPUTED:
            for name in validate(raw.get(section, {}), dict[str, Json], f"mappings.{section}"):
                self.properties[name], self._lacking[name] = Property(type=section), f"[{section}] fields"
        for name, alias in self.properties.items():
            target = self.properties.get(alias.path or "")
            if alias.type == "alias" and (target is None or target.is_object or target.type == "alias"):
                raise MappingError(f"the alias [{name}] must point to a mapped field, which [{alias.path}] is not")

    def target(self, name: str) -> str:
        """The field that an alias points to, or else the name itself."""
        described = self.properties.get(name)
        return described.path or name if described is not None and described.type == "alias" else name

    def origins(self, name: str) -> list[str]:
        """The names in the data whose values the field holds."""
        owner = self._owners.get(name, name)
        return [owner, *self._copied.get(owner, ())]

    def admits(self, name: str) -> bool:
        """Whether the name is described, or may take its type from the data."""
        if name in self.properties:
            return True
        for parent in [*map(self.properties.get, filter(None, ancestors(name))), self._root]:
            if parent is not None:
                if not parent.is_object or not parent.enabled:
                    return False
                if parent.dynamic is not None:
                    return parent.dynamic in (True, "true", "runtime")
        return True

    def nested_path(self, name: str) -> str:
        """The innermost path above the name that is mapped as nested; "" if none is."""
        return next((path for path in ancestors(name) if self.type_of(path) == "nested"), "")

    def is_seen_from(self, home: str, path: str) -> bool:
        """Whether the fields of the nested path `home` are also given to the documents of an outer path."""
        while home != path and home:
            if self.properties[home].include_in_root and not path:
                return True
            if not self.properties[home].include_in_parent:
                return False
            home = self.nested_path(home)
        return home == path

    def type_of(self, name: str) -> str | None:
        return self.properties[name].type if name in self.properties else None

    def check_supported(self, name: str) -> None:
        if name in self.properties:
            if name in self._lacking:
                raise UnsupportedError(f"field [{name}]: jitagg does not support {self._lacking[name]}")
        elif self._lacking_dynamic:
            raise UnsupportedError(f"field [{name}] needs a mapping: jitagg does not support {self._lacking_dynamic}")

    def _add(self, name: str | None, raw: Mapping[str, Json], place: str) -> Property:
        """The root has no name, for even the empty one can be a column's."""
        if name and name.count(".") > MAX_DEPTH:
            raise MappingError(f"mappings may nest at most {MAX_DEPTH} deep")
        type = str(raw.get("type", "object"))
        if type in _TYPES:
            options = {key: value for key, value in raw.items() if key not in _SET_ASIDE}
            lacking = _first_changed(raw, _FIELD_DEFAULTS)
        else:
            options = {"type": type, "fields": raw.get("fields", {})}
            lacking = f"the type [{type}]{suggestion(type, _TYPES)}"
        try:
            described = validate(options, Property, place)
        except (ParsingError, UnicodeError) as error:
            raise MappingError(str(error)) from None
        if name is not None:
            self._describe(name, described, lacking, place)
        for key, child in described.properties.items() if described.enabled else ():
            self._add(key if name is None else f"{name}.{key}", child, f"{place}.properties.{key}")
        return described

    def _describe(self, name: str, described: Property, lacking: str | None, place: str) -> None:
        self.properties[name] = described
        if lacking:
            self._lacking[name] = lacking
        for path in filter(None, ancestors(name)):
            self.properties.setdefault(path, Property())
        for target in [described.copy_to] if isinstance(described.copy_to, str) else described.copy_to:
            self._copied.setdefault(target, []).append(name)
        for key, child in described.fields.items():
            self._owners[f"{name}.{key}"] = self._owners.get(name, name)
            self._add(f"{name}.{key}", child, f"{place}.fields.{key}")


def ancestors(name: str) -> Iterator[str]:
    """The paths above a dotted name, innermost first, down to the root's ""."""
    while name:
        name = name.rpartition(".")[0]
        yield name


def _first_changed(raw: Mapping[str, Json], defaults: dict[str, tuple[Json, ...]]) -> str | None:
    return next((f"the setting [{key}]" for key in raw if key in defaults and raw[key] not in defaults[key]), None)


def _unwrapped(raw: Json, name: str = "jitagg") -> tuple[str, Mapping[str, Json]]:
    """The index's name and mappings, from its definition, or from a cluster's answer about it."""
    if not isinstance(raw, Mapping):
        raise MappingError(f'mappings must be a dict such as {{"properties": {{...}}}}, not {type(raw).__name__}')
    wrappers = [(name, raw), *(() if "properties" in raw else raw.items())]
    found = [
        (inner["mappings"], str(key)) for key, inner in wrappers if isinstance(inner, Mapping) and "mappings" in inner
    ]
    if len(found) > 1:
        raise MappingError(f"these mappings describe {len(found)} indices; pass those of one")
    if found:
        return _unwrapped(*found[0])
    for key, value in raw.items():
        if key not in _SET_ASIDE and key != "properties" and isinstance(value, Mapping) and "type" in value:
            raise MappingError(f'fields such as [{key}] belong inside {{"properties": {{...}}}}')
    return name, raw
