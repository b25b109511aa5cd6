"""Results as text, HTML, LaTeX, JSON and pictures."""
