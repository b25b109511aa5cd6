"""The catalogue: measures as data."""
