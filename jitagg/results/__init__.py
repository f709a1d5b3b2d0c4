"""What a search returns: JSON, frames, tables and plots."""
