"""What the pacer for other programs refuses."""

import pytest

import spbench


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
