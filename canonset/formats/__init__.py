"""Outside formats, one module for each. Their quirks go no further than here."""
