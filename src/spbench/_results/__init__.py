"""The results folder: its format, writing it and reading it."""
