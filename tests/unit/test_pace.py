"""What the pacer for other programs refuses, and what it says of made-up times."""

import pytest

import spbench
from spbench._execution.lateness import Lateness, Wording


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({}, "give the rate"),
        ({"frequency": 0}, "-frequency 0"),
        ({"frequency": "80%"}, "items per second"),
        ({"frequency": 1, "freq_pattern": "wave,1,1,2"}, "Give one of them"),
        ({"frequency": 1, "nthreads": 2}, "no option nthreads"),
    ],
)
def test_paced_refuses_at_the_call(options, words):
    with pytest.raises(spbench.UsageError, match=words):
        spbench.paced([], **options)


def complaint(costs_s, closed=False):
    """Items are due at 100 a second. Each has the time that the input, the pacer and the reader
    take for it."""
    lateness, now_s, due_s = Lateness(closed), 0, 0
    for number, (input_s, pacer_s, reader_s) in enumerate(costs_s):
        lateness.input_s += input_s
        now_s = max(now_s + input_s, due_s) + pacer_s
        lateness.sample(now_s, due_s, number)
        due_s = (now_s if closed else due_s) + 0.01
        lateness.reader_s += reader_s
        now_s += reader_s
    wording = Wording("lines", {side: f"[{side}]" for side in ("input", "pacer", "reader")})
    return lateness.complaint(now_s, len(costs_s), lambda at_s: round(100 * at_s) + 1, wording)


QUICK = (0.001, 0.0001, 0.001)


@pytest.mark.parametrize("closed", [False, True])
@pytest.mark.parametrize(
    "costs_s", [[], [QUICK] * 999, [(0, 0, 0.0099)] * 999, [QUICK, (0, 0.09, 0), QUICK]]
)
def test_a_rate_that_was_held_draws_no_complaint(costs_s, closed):
    assert complaint(costs_s, closed) is None


def test_the_figures_are_those_of_the_worst_moment():
    assert complaint([(0, 0, 0.05)] * 101) == (
        "The rate was not held: after 5.00 s, 100 of the 501 lines that were due had been "
        "delivered, and the next was 4.00 s late. [reader] In all, 101 were delivered in 5.05 s."
    )


@pytest.mark.parametrize("closed", [False, True])
@pytest.mark.parametrize(
    ("slow", "side"), [((2, 0, 0), "input"), ((0, 2, 0), "pacer"), ((0, 0, 2), "reader")]
)
def test_a_stall_is_laid_to_its_side_although_the_stream_catches_up(slow, side, closed):
    earlier = [(0.3, 0, 0), *[QUICK] * 50]
    assert f"[{side}]" in complaint([*earlier, slow, *[QUICK] * 500], closed)


def test_an_earlier_delay_that_was_made_up_is_not_blamed():
    earlier = [(0.9, 0, 0), *[QUICK] * 200] * 5
    assert "[reader]" in complaint([*earlier, (0, 0, 2), QUICK])


def test_the_lateness_of_closed_arrivals_adds_up():
    assert "the next was 1.00 s late. [reader]" in complaint([(0, 0, 0.02)] * 101, closed=True)
