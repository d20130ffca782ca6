"""`export`, `import` and `merge`: moving tasks and rows in and out."""
