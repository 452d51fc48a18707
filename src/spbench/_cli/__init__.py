"""The commands: each parses, calls and prints. They import late, to keep `--help` quick."""
