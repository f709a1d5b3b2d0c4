"""What `top_hits` is made of: the order of documents, the heaps that keep the best, and their sources."""
