"""Results to files, in the format of the extension. They stream, so they may be larger than memory."""

from simdsl.data.writing.results import output_format, write_hits, write_matrix

__all__ = ["output_format", "write_hits", "write_matrix"]
