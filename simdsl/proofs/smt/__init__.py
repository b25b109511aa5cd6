"""Questions for Z3."""
