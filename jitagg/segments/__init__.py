"""Shards of typed columns: mappings, encoding, ordinals, dates and formats."""
