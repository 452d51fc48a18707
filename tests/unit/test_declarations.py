"""All that follows from the one declaration of a setting, a column or a warning."""

import re
from typing import Annotated, NamedTuple

import pytest
from support import ROOT

from spbench._analysis.configurations import group
from spbench._model.columns import IDENTITY, RUN_COLUMNS, setting_cells
from spbench._model.run_spec import SETTINGS, RunSpec
from spbench._model.setting import Setting, declared_in
from spbench._model.time_pattern import TimePattern
from spbench._model.warnings import WARNINGS
from spbench._planning.options import EXEC

USUAL = RunSpec("a_b", "a", "b", "farm", "test")
POOLED = {"unpaced_rate", "seed", "test_result", "timeout_s", "repetition", "debug"}
POOLED |= {"match_window", "startup_timeout_s", "idle_timeout_s", "program_folder"}


def another_value(setting):
    """A value of the setting's type that differs from the one in USUAL."""
    samples = {bool: True, int: 7, float: 7.5, TimePattern: TimePattern("wave", 1, 2, 3)}
    if isinstance(setting.default, tuple):
        return ("other",)
    return next((x for kind, x in samples.items() if kind in setting.types), "other")


def row_of(spec):
    return dict.fromkeys(RUN_COLUMNS) | setting_cells(spec._asdict(), SETTINGS)


@pytest.mark.parametrize("name", SETTINGS)
def test_runs_that_differ_in_a_setting_stay_apart_unless_it_is_known_to_be_harmless(name):
    other = USUAL._replace(**{name: another_value(SETTINGS[name])})
    assert len(group([row_of(USUAL), row_of(other)])) == (1 if name in POOLED else 2)


def test_a_setting_whose_column_is_newer_than_a_stored_run_is_empty_at_its_default():
    class Spec(NamedTuple):
        sample: Annotated[int, Setting("sample", "N", "Time every Nth batch [{}].", int)] = 1

    (setting,) = declared_in(Spec).values()
    assert (setting.column, setting.help) == ("sample", "Time every Nth batch [1].")
    assert [setting.cell(each) for each in (1, 2)] == [None, 2]


def test_a_field_that_could_be_pooled_silently_is_refused():
    class Undeclared(NamedTuple):
        sample: int = 1

    class WithoutColumn(NamedTuple):
        sample: Annotated[int, Setting(column=None)] = 1

    with pytest.raises(TypeError, match="sample must be annotated with a Setting"):
        declared_in(Undeclared)
    with pytest.raises(TypeError, match="sample needs a column, or else a reason"):
        declared_in(WithoutColumn)


def test_every_column_that_keeps_runs_apart_is_stored():
    assert set(IDENTITY) <= set(RUN_COLUMNS)


def test_no_two_flags_of_exec_share_a_spelling():
    names = [name for flag in EXEC for name in flag.names]
    assert sorted(names) == sorted(set(names))


def test_every_warning_that_the_native_code_raises_is_declared():
    code = "".join(file.read_text() for file in (ROOT / "csrc").rglob("*.[ch]pp"))
    raised = set(re.findall(r'(?:\bwarn\(\s*|\.code = )"(\w+)"', code))
    assert {"no_watermark", "capture_cut"} <= raised <= set(WARNINGS)
