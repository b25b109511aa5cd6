"""The public results: the records of the analyses, each with the document that it prints."""
