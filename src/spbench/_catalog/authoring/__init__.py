"""Adding to spbench-own/, and changing what it holds."""
