"""The example notebook, which makes real runs and plots them."""

import re
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from runs import store
from support import ROOT


def test_the_example_notebook_runs():
    notebook = nbformat.read(ROOT / "examples/tour.ipynb", 4)
    NotebookClient(
        notebook, timeout=120, extra_arguments=["--HistoryManager.enabled=False"]
    ).execute()
    outputs = [each for cell in notebook.cells for each in cell.get("outputs", [])]
    assert sum("image/png" in each.get("data", {}) for each in outputs) == 3
    assert "<progress" not in str(outputs)
    assert "\\toprule" in "".join(each.get("text", "") for each in outputs)


def test_the_example_notebook_can_be_read_without_running_it():
    cells = nbformat.read(ROOT / "examples/tour.ipynb", 4).cells
    outputs = [each for cell in cells for each in cell.get("outputs", [])]
    assert sum("image/png" in each.get("data", {}) for each in outputs) == 3
    assert {each.get("name") for each in outputs} <= {None, "stdout"}


def test_a_report_made_by_several_processes_has_every_section_and_every_warning(cli):
    folders = [store(app=f"app{number}", throughput=111.0 * number) for number in (1, 1, 2, 3)]
    (folders[0] / "histograms.json").write_text("{")
    result = cli.as_subprocess("report")
    page = Path(result.out.strip()).read_text()
    assert re.findall(r"<strong>(app\d)_tbb_farm</strong>, with (\d+) items/s", page) == [
        (f"app{number}", str(111 * number)) for number in (1, 2, 3)
    ]
    assert page.count("<img") == 6
    assert result.err.count("histograms.json is damaged") == 1
