"""Aggregations that sort documents into buckets."""
