"""Random requests, answered by jitagg and by a real OpenSearch, and compared."""
