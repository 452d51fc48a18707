"""Making one run at a time, and turning what it reports into a record."""
