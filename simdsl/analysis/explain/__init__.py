"""What a formula is among the known measures, and all that is known of it, put for a reader."""
