"""Benchmarks of canonset against what people would otherwise run. See docs/performance.md."""
