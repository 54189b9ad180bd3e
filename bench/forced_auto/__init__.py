"""Differential test of `auto` with every copy forced, on GCC's run tests and on generated kernels."""
