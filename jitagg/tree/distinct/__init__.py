"""Ways to count each bucket's distinct values."""
