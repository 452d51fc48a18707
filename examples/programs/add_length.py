"""Answers each line with the line and its length, so that answers are matched by their order:

spbench exec -program 'python3 add_length.py' -frequency 5000 -duration 5
"""

import sys

for line in sys.stdin:
    text = line.rstrip("\n")
    print(text, len(text), flush=True)
