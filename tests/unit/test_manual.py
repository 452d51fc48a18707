"""The manual's links lead somewhere, and its reference agrees with the declarations."""

import re
import runpy
from fnmatch import fnmatchcase

import pytest
from manual_pages import anchors, prose
from support import ROOT

from spbench._catalog.built_in import built_in
from spbench._cli.command import shown_flags
from spbench._cli.help_sections import in_sections
from spbench._cli.main import cli as commands
from spbench._model.columns import RUN_COLUMNS, TRACE_COLUMNS
from spbench._model.warnings import WARNINGS
from spbench._planning.options import EXEC

MANUAL = sorted(ROOT.glob("docs/**/*.md"))
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", ROOT / "tests/compat/README.md", *MANUAL]
REFERENCE = ROOT / "docs/reference"
HEADERS = ROOT / "csrc/include/spbench"
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def links_of(page):
    """Each file of the project that the page links to, with the anchor in it."""
    for link in re.findall(r"\]\((?!https://)([^)\s]+)\)", prose(page)):
        path, _, anchor = link.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def quoted_in(text):
    return set(re.findall(r"`([^`\n]+)`", text))


def first_cells(name, start, end=None):
    """What is quoted in the first column of the page's tables, between two headings."""
    text = prose(REFERENCE / name).partition(start)[2]
    cells = re.findall(r"^\| (.*?) \|", text.partition(end)[0] if end else text, re.MULTILINE)
    return quoted_in(" ".join(cells))


@each_page
def test_every_link_leads_to_a_file_and_a_heading(page):
    broken = [
        (file, anchor)
        for file, anchor in links_of(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert broken == []


def test_the_readme_lists_every_page_and_every_picture_is_shown():
    assert set(MANUAL) <= {file for file, _ in links_of(ROOT / "README.md")}
    assert set(ROOT.glob("docs/images/*")) <= {x for page in PAGES for x, _ in links_of(page)}


def test_the_pages_that_the_source_names_exist():
    folders = (ROOT / each for each in ("src", "csrc", "scripts", "examples"))
    suffixes = {".py", ".cpp", ".hpp", ".yaml", ".sh", ".ipynb"}
    files = [x for folder in folders for x in folder.rglob("*") if x.suffix in suffixes]
    named = {
        x for file in [*files, *PAGES] for x in re.findall(r"docs/[\w/-]+\.md", file.read_text())
    }
    assert named
    assert [each for each in named if not (ROOT / each).exists()] == []


@each_page
def test_every_command_line_has_only_flags_that_exist(page):
    lines = re.findall(
        r"(?:^|`|\$ |\./)spbench ([a-z-]+) ((?:[^\n`|#]*\\\n)*[^\n`|#]*)", page.read_text(), re.M
    )
    for name, rest in lines:
        if command := commands.commands.get(name):
            known = {"-h", *(each for option in command.params for each in option.opts)}
            assert (
                set(re.findall(r"(?<!\S)-[a-z][\w-]*", re.sub(r"'.*?'|\".*?\"", "", rest))) <= known
            )


def test_the_generated_pages_are_up_to_date():
    for page, text in runpy.run_path(str(ROOT / "scripts/reference.py"))["pages"]().items():
        assert page.read_text() == text, "run scripts/reference.py"


def test_every_flag_of_exec_has_a_heading_in_the_help(cli):
    assert "Options" not in in_sections(EXEC)
    shown = cli("exec -h").out
    assert [x.usage for x in shown_flags(commands.commands["exec"]) if x.usage not in shown] == []


@pytest.mark.parametrize(
    ("columns", "start", "end"),
    [(RUN_COLUMNS, "## Columns", "## The machine"), (TRACE_COLUMNS, "## Trace", "## Histograms")],
)
def test_the_reference_has_just_the_columns_that_are_declared(columns, start, end):
    listed = first_cells("results.md", start, end) - {"note_<name>"}
    assert [x for x in columns if not any(fnmatchcase(x, each) for each in listed)] == []
    assert [each for each in listed if not any(fnmatchcase(x, each) for x in columns)] == []


def test_the_reference_has_just_the_warnings_that_are_declared():
    assert first_cells("warnings.md", "# Warnings") == set(WARNINGS)


def test_the_reference_has_every_application_with_its_caps():
    page = REFERENCE / "applications.md"
    caps = prose(page).partition("## Caps on batches")[2].splitlines()
    applications = built_in().applications
    assert set(applications) - anchors(page) == {"lines"}  # It only feeds another program.
    for name, each in applications.items():
        (line,) = (line for line in caps if f"`{name}`" in line)
        assert line.endswith(f"| {each.auto_batch_cap:,} | {each.interval_batch_cap:,} |")


def test_the_reference_has_every_parameter_and_pattern():
    names = ("applications", "ppis", "windows", "mpi", "programs")
    quoted = quoted_in("".join(prose(REFERENCE / f"{name}.md") for name in names))
    words = {word for span in quoted for word in re.split("[ =]", span)}
    plugins = [*built_in().applications.values(), *built_in().adapters.values()]
    assert {name for each in plugins for name in each.params} - words == set()
    assert {name for each in built_in().adapters.values() for name in each.patterns} <= words


def test_the_cpp_reference_has_every_public_header_and_no_name_that_they_lack():
    quoted = quoted_in(prose(REFERENCE / "cpp.md"))
    headers = {each.name for each in HEADERS.glob("*.hpp")}
    assert {each for each in quoted if re.fullmatch(r"\w+\.hpp", each)} == headers
    declared = set(re.findall(r"\w+", "".join(x.read_text() for x in HEADERS.rglob("*.hpp"))))
    named = {x for span in quoted for x in re.findall(r"(?<=spb::)\w+|^\w+(?=[(<])", span)}
    assert named - declared <= {"f", "op"}  # These stand for the user's own variables.
