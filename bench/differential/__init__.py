"""Differential test of scanning, `prune` and `auto` on random csmith programs."""
