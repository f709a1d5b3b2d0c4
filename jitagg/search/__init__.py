"""The life of a search: the request, slices on threads, and the reduce."""
