"""A measure as a record: its formula, values and fits, and how records are combined and saved."""
