"""Aggregations that work on the finished results of others."""
