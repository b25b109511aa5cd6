"""What a measure is: its limits, direction, discrimination and rank class."""
