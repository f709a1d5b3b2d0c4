"""From the user's frames, tables and documents to typed values."""
