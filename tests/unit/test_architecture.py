"""Rules for the source that import-linter cannot check."""

import ast
import re

from support import ROOT

from spbench._catalog.built_in import built_in

SOURCE = ROOT / "src" / "spbench"
# These files are about particular applications or PPIs, or about SPBench's fixed set of them.
SPECIFIC = (
    "_catalog/classic/",
    "_results/classic_log.py",
    "_inputs/generators/",
    "_execution/backends/mpi.py",
    "_execution/backends/program.py",
)
# These words are also the names of other things: patterns, a backend, a recorded rate and a graph.
ALSO_MEANS = {"sequential", "ring", "spike", "mpi", "tweets", "threads", "program", "lines"}


def strings_outside_docstrings(file):
    nodes = list(ast.walk(ast.parse(file.read_text())))
    docstrings = {id(node.value) for node in nodes if isinstance(node, ast.Expr)}
    constants = (x for x in nodes if isinstance(x, ast.Constant) and id(x) not in docstrings)
    return [each.value for each in constants if isinstance(each.value, str)]


def test_generic_code_names_no_application_and_no_ppi():
    known = built_in()
    names = {*known.applications, *known.adapters} - ALSO_MEANS
    benchmark = re.compile(rf"\b({'|'.join(known.applications)})_(\*|{'|'.join(known.adapters)})")
    generic = [x for x in SOURCE.rglob("*.py") if not any(y in str(x) for y in SPECIFIC)]
    assert len(generic) > 100
    assert [
        (str(file.relative_to(SOURCE)), text)
        for file in generic
        for text in strings_outside_docstrings(file)
        if text in names or benchmark.search(text)
    ] == []


def test_applications_and_ppis_do_not_include_each_other():
    for folder, others in (("apps", "ppis|engines|harness"), ("ppis", "apps"), ("engines", "apps")):
        files = list((ROOT / "csrc" / folder).rglob("*.[ch]pp"))
        assert files
        assert [x.name for x in files if re.search(f'#include "({others})/', x.read_text())] == []
