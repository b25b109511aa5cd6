"""Users' texts that look like HTML, SVG or TeX."""

LABELS = [f'<b id="row">{place}</b> & $x_{place}^$' for place in range(8)]
NAME = "_$5 <i>or</i> $6"
NOTE = 'Use `<em>` or <img src="note.png"> &amp; </p>.'
TAGS = "b, i, s, u, em:not(footer em), script, img:not(figure img), svg"
"""What those texts would make, if they were not escaped."""
