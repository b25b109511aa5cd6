"""One reader for each file format, and the stages that tables share."""
