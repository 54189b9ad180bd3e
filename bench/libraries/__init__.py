"""Speed, code size and compile time of `auto` and of tuned plans on ten libraries."""
