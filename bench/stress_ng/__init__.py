"""Code size, correctness and speed of pruned and tuned builds of stress-ng."""
