"""Text to a tree."""
