"""The README, the tutorial and each guide work when they are followed from top to bottom."""

import re

import pytest
from manual_pages import TAUGHT, follow

# On a busy machine, these commands may rightly end with another answer than the manual shows.
ANSWERS = {"compare": {0, 3, 4}, "sustain": {0, 1}, "tune": {0, 1}}
ONLY_AT_TIMES = {"warnings", "disturbed", "step", "change", "interval"}


def headings_in(output):
    lines = re.findall(r"^(.*)\n─+$", output, re.MULTILINE)
    return {word for line in lines for word in line.split()} - ONLY_AT_TIMES


@pytest.mark.parametrize("page", TAUGHT, ids=lambda page: page.stem)
def test_every_command_of_the_page_works(page, tmp_path):
    followed = follow(page, tmp_path)
    assert any("spbench " in step.command for step, _ in followed)
    for step, outcome in followed:
        command = re.match(r"(?:\./)?spbench (\S+)|", step.command)[1]
        assert outcome.code in ANSWERS.get(command, {0}), (step.command, outcome.err)
        assert headings_in(step.shown) <= headings_in(outcome.out), (step.command, outcome.err)
        if command == "compare":
            assert not re.search(r" (failed|missing) ", outcome.out), outcome.out
        if step.command.startswith(
            "head "
        ):  # The rows have random values, and the header has none.
            assert outcome.out.splitlines()[0] == step.shown.splitlines()[0]
