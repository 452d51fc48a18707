"""The example notebook, which makes real runs and plots them."""

import re

import nbformat
from nbclient import NotebookClient
from support import ROOT


def test_the_example_notebook_runs():
    notebook = nbformat.read(ROOT / "examples/tour.ipynb", 4)
    NotebookClient(
        notebook, timeout=120, extra_arguments=["--HistoryManager.enabled=False"]
    ).execute()
    outputs = [each for cell in notebook.cells for each in cell.get("outputs", [])]
    assert sum("image/png" in each.get("data", {}) for each in outputs) == 2
    # Other tests disturb these runs, which can withhold the verdict but not hide a fivefold loss.
    assert re.search(
        r"throughput +(worse|inconclusive) +0\.[0-6]",
        "".join(each.get("data", {}).get("text/plain", "") for each in outputs),
    )
