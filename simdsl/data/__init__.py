"""Every input, from memory or from a file, to one checked `Dataset`; and results back to files."""
