"""The best matches of each query, without the matrix."""
