"""Aggregations that reduce the values of each bucket to figures."""
