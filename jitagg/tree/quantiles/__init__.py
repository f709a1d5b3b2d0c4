"""Order statistics of each bucket's values."""
