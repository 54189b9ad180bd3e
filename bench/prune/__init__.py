"""Linked code size and compile time with `prune` on real translation units."""
