"""A document as text, HTML or LaTeX, and a record as JSON."""
