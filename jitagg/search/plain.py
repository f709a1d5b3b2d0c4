"""Reduce a request, in whatever form it comes, to plain JSON values."""

from __future__ import annotations

import datetime
import json
from ipaddress import IPv4Address, IPv6Address
from pathlib import PurePath
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from jitagg.common.errors import ParsingError
from jitagg.common.validation import Json

_STRICT = json.JSONEncoder(ensure_ascii=False, default=len)  # `default` passes over masks


def plain(request: Any) -> Json:
    """A copy of dicts, lists and scalars, from JSON text, or from objects that may hold NumPy and pandas values."""
    try:
        if isinstance(request, str | bytes):
            return msgspec.json.decode(request)
        built = msgspec.to_builtins(request, str_keys=True, builtin_types=(memoryview,), enc_hook=_plain_object)
        _STRICT.encode(built).encode()  # refuses half a surrogate pair
        return built
    except RecursionError:
        raise ParsingError("the request is nested too deeply") from None
    except (msgspec.MsgspecError, TypeError, ValueError, OverflowError) as error:
        raise ParsingError(f"the request is not valid JSON: {error}") from None


def _plain_object(value: Any) -> Any:
    if value is pd.NA or value is pd.NaT:
        return None
    if isinstance(value, pd.Period):
        return value.start_time
    if isinstance(value, np.datetime64 | np.timedelta64):
        return pd.Timestamp(value) if isinstance(value, np.datetime64) else pd.Timedelta(value)
    if isinstance(value, datetime.datetime | pd.Timedelta):
        return value.isoformat()
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, np.ndarray | pd.Series | pd.Index | pd.api.extensions.ExtensionArray | range):
        return list(value)
    if isinstance(value, datetime.tzinfo | str | pd.Interval | IPv4Address | IPv6Address | PurePath):
        return str(value)
    if hasattr(value, "to_dict"):
        return value.to_dict()
    raise TypeError(f"it holds a value of type {type(value).__name__}")
