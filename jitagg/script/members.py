"""The methods and constants that scripts can reach. Nothing outside these tables is ever called."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from jitagg.common.errors import JitaggError, ScriptError, UnsupportedError, suggestion
from jitagg.script.frame import Frame
from jitagg.script.value import Value

Method = Callable[..., Value]
"""Takes the frame, the receiver and the arguments."""
M = TypeVar("M", bound=Method)

METHODS: dict[tuple[str, str, int], Method] = {}
"""By the receiver's type, the name and the number of arguments. A class's own type is `class Name`."""
CONSTANTS: dict[tuple[str, str], Value] = {}

LACKING_CLASSES = """
    ArrayList Arrays Base64 BigDecimal BigInteger Byte Calendar Character Collections Collectors Comparator Date
    DateTimeFormatterBuilder Debug DecimalFormat Duration HashMap HashSet IsoFields List LocalDateTime LocalTime Map
    Number Object Objects OffsetDateTime Optional Pattern Period Random Set Short SimpleDateFormat StrictMath
    StringBuilder TemporalAdjusters TextStyle TimeZone UUID WeekFields Year YearMonth byte short
""".split()  # noqa: SIM905
_LACKING_METHODS = """
    IEEEremainder add addAll any arcDistance arcDistanceWithDefault asCollection asList atOffset atStartOfDay
    bitCount byteValue chars clear codePointAt codePointBefore codePointCount codePoints collect compare
    compareToIgnoreCase compute computeIfAbsent containsAll containsValue contentEquals decodeBase64 doubleToLongBits
    each encodeBase64 entrySet every find findAll findResult forEach format from geohashDistance getByPath
    getDisplayName getLats getLong getLons getOffset getZone groupBy hashCode isLeapYear iterator join keySet
    lengthOfMonth lengthOfYear longBitsToDouble merge minus nextAfter nextDown nextUp now of ofHours ofOffset
    planeDistance planeDistanceWithDefault plus put putAll putIfAbsent random regionMatches remove removeIf replaceAll
    replaceFirst scalb set sha1 sha256 shortValue sort split stream subList subSequence sum systemDefault toArray
    toBinaryString toCharArray toHexString toLocalDateTime toLocalTime toOctalString toOffsetDateTime ulp until values
    with withDayOfMonth withDayOfYear withHour withLocale withMinute withMonth withNano withSecond withYear withZone
    withZoneSameLocal
""".split()  # noqa: SIM905


def method(types: str, names: str, *arities: int) -> Callable[[M], M]:
    """Register a method under each of some comma-separated types and names. By default it takes no argument."""

    def register(function: M) -> M:
        for type in types.split(","):
            METHODS.update({(type, name, arity): function for name in names.split(",") for arity in arities or [0]})
        return function

    return register


def check_method(name: str) -> None:
    """Refuse a method that no type has."""
    known = {known for _, known, _ in METHODS}
    if name not in known:
        raise _refusal(f"method [{name}]", name, known)


def call(frame: Frame, name: str, receiver: Value, *arguments: Value) -> Value:
    if function := METHODS.get((receiver.type, name, len(arguments))):
        return function(frame, receiver, *arguments)
    if function := METHODS.get((receiver.type, "*", 0)):  # a type that finds its own methods by name
        return function(frame, receiver, name, *arguments)
    raise _absent(receiver, name, f"method [{name}] of {len(arguments)} arguments")


def read(frame: Frame, name: str, receiver: Value) -> Value:
    """`receiver.name`: a key, a constant or a getter."""
    if receiver.type in ("Map", "doc"):
        return call(frame, "get", receiver, Value("String", name))
    if constant := CONSTANTS.get((receiver.type, name)):
        return constant
    for prefix in ("get", "is"):
        if function := METHODS.get((receiver.type, prefix + name[0].upper() + name[1:], 0)):
            return function(frame, receiver)
    if receiver.type.startswith("class ") and name.isupper() and receiver.type != "class Math":
        raise UnsupportedError(f"jitagg's scripts do not support the constant [{name}]")
    raise _absent(receiver, f"get{name[0].upper()}{name[1:]}", f"property [{name}]")


def _absent(receiver: Value, name: str, what: str) -> JitaggError:
    if receiver.type == "null":
        return ScriptError(f"null has no {what}")
    return _refusal(
        f"{what} on [{receiver.type}]", name, {known for type, known, _ in METHODS if type == receiver.type}
    )


def _refusal(what: str, name: str, known: set[str]) -> JitaggError:
    if name in _LACKING_METHODS:
        return UnsupportedError(f"jitagg's scripts do not support the {what}")
    return ScriptError(f"unknown {what}{suggestion(name, known - {name})}")
