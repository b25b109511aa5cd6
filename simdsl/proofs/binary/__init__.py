"""Methods for 0/1 vectors, where a claim is about whole counts."""
