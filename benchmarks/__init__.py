"""canonset beside what people would otherwise run. See docs/performance.md."""
