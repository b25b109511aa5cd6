"""The passes that make a resolved tree safe and fast in floats."""
