"""The public objects. They check arguments and dress results."""
