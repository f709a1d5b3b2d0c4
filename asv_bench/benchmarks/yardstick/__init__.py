"""The same questions, put to jitagg and to its peers."""
