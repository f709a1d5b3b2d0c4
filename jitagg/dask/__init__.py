"""Searches of Dask DataFrames. Importing this adds `ddf.jitagg`."""

from jitagg.dask.frames import Accessor, Index

__all__ = ["Accessor", "Index"]
