"""Outside formats, one module for each. No other package knows their quirks."""
