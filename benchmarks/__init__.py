"""Speed and memory compared with the best alternatives: `make bench`. See docs/performance.md."""
