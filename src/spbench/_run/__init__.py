"""Making runs: a child process for each, and what it reports turned into a record."""
