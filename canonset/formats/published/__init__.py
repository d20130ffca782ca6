"""The published rows of SWE-bench, and of the data sets that follow its format."""
