"""Compile-time and memory overhead of the plugin, and run time of the commands."""
