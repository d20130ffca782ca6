"""Storage for the files that users attach to tickets."""
