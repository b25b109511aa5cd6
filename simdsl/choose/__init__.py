"""Compare measures, and select one, on data."""
