"""Comparison of Debian source packages built with and without `auto`."""
