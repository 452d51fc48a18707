"""The benchmarks that exist: the built-in ones, and the user's own."""
