"""Runs in other tools' formats. Each module gives the text of one."""
