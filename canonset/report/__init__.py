"""The static site: from what is known about each task to pages in a folder."""
