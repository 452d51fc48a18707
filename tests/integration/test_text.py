"""`wordcount`, `grep` and `tweets`, against Python and GNU grep."""

import re
import string
import subprocess
from collections import Counter
from pathlib import Path
from random import Random

import pytest
from support import run_ok
from windows import table_of

from spbench._catalog.inputs import input_class

WHOLE = {"window": 10**9, "slide": 10**9}


def counts(bench, text, params=None, **options):
    Path("in.txt").write_bytes(text)
    row = run_ok(bench, input="in.txt", output="out.csv", param=WHOLE | (params or {}), **options)
    assert row["bytes_in"] == len(text)
    lines = (
        line.split(b",", 2)[2].rpartition(b",")
        for line in Path("out.csv").read_bytes().splitlines()[1:]
    )
    return {word: int(count) for word, _, count in lines}


def awkward_text(seed):
    """Not UTF-8, with words of every length, over several chunks, and with no final newline."""
    random = Random(seed)
    words = (
        bytes(random.choices(b"abAZ", k=random.choice((1, 2, 3, 15, 16, 17, 70, 300))))
        for _ in range(12_000)
    )
    gaps = (b" ", b"\n", b"\r\n", b"\xe9", b"\0", b"@[`{", b"\xc1\xda", b"12", b"\n\n")
    return b"".join(word + random.choice(gaps) for word in words) + b"ab"


@pytest.mark.parametrize("in_memory", [False, True])
@pytest.mark.parametrize("size", [3, 100, 10**6])
def test_wordcount_counts_each_run_of_letters(size, in_memory):
    text = awkward_text(size)
    found = counts(
        "wordcount_epochs", text, {"record_bytes": size}, nthreads=2, in_memory=in_memory
    )
    assert found == Counter(re.findall(rb"[a-z]+", text.lower()))


def test_wordcounts_windows_follow_the_position_through_a_loop():
    Path("in.txt").write_text("one two\nTwo six " * 3)
    params = {"record_bytes": 8, "event_rate": 4, "window": 2000, "slide": 1000}
    _, lines = table_of("wordcount_epochs", input="in.txt", items=9, param=params)
    assert [",".join(line) for line in lines if line[2] != "six"] == [
        *("-1000,1000,one,2", "-1000,1000,two,4", "0,2000,one,4", "0,2000,two,8"),
        *("1000,3000,one,3", "1000,3000,two,5", "2000,4000,one,1", "2000,4000,two,1"),
    ]


@pytest.mark.parametrize(
    "pattern", ["abA", "a+Z", r"^a\w?", r"Zb$", r"b\s*A", "(?i)z{3}|x*", "a*?", "b*|Z", r"\xe9[^a]"]
)
def test_grep_finds_what_gnu_grep_does(pattern):
    text = awkward_text(1).replace(b"\r", b" ")
    found = counts("grep_epochs", text, {"pattern": pattern, "record_bytes": 64}, nthreads=3)
    printed = subprocess.check_output(["grep", "-aoP", pattern, "in.txt"], env={"LC_ALL": "C"})
    assert found == Counter(printed.splitlines())


@pytest.mark.parametrize(
    "pattern", [r"\Aab", r"ab\z", r"b(?!\s)", r"(?<!\s)a", r"b\s*+$", "(?-m)b$"]
)
def test_grep_sees_one_line_at_a_time(pattern):
    lines = [b"x", b"ab", b"x", b"ab", b"x"]
    assert sum(counts("grep_epochs", b"\n".join(lines), {"pattern": pattern}).values()) == 2


def test_a_line_of_100_mb():
    text = b"x\n" + (b"America, " + b"y" * 988) * 100_000 + b"Amer"
    assert counts("grep_epochs", text, nthreads=2) == {b"America": 100_000}
    assert counts("wordcount_epochs", b"x " + (b"y" * 10**6 + b" ") * 100, nthreads=2) == {
        b"x": 1,
        b"y" * 10**6: 100,
    }


@pytest.mark.parametrize(
    ("pattern", "words"), [("a(b", "missing closing parenthesis"), ("(a+)+$", "too costly")]
)
def test_an_invalid_or_runaway_expression(cli, pattern, words):
    Path("in.txt").write_text("a" * 60 + "b\n")
    cli(f"exec -quiet -bench grep_epochs -input in.txt -param pattern={pattern}").refused(words)


def expected_reports(posts, values, size):
    def score(token):
        bare = re.sub(r"^[^a-zA-Z]*|[^a-zA-Z]*$", "", token)
        lower = bare.translate(str.maketrans(string.ascii_uppercase, string.ascii_lowercase))
        return values.get(token, values.get(lower, 0))

    before = None
    for start in range(0, len(posts), size):
        own = posts[start : start + size]
        mean = sum(score(token) for post in own for token in post.split(" ")) / len(own)
        words = Counter(word.lower() for word in re.findall("[a-zA-Z]{4,}", " ".join(own)))
        top = sorted(words, key=lambda word: (-words[word], word))[:5]
        changed = before is not None and abs(mean - before) >= 0.1
        yield len(own), pytest.approx(mean), " ".join(top) * changed
        before = mean


@pytest.mark.usefixtures("mirror")
@pytest.mark.parametrize("bench", ["tweets_sequential", "tweets_epochs"])
def test_tweets_on_vaders_posts_and_lexicon(bench):
    params = {"epoch_records": 200} if bench == "tweets_epochs" else {}
    _, lines = table_of(bench, input="small", nthreads=2, param=params)
    posts, lexicon = (
        input_class("tweets", name).path().read_bytes().decode("latin-1")
        for name in ("small", "vader")
    )
    values = {
        token: float(value)
        for token, value, *_ in (x.split("\t") for x in lexicon.split("\n") if x.strip())
    }
    lines.sort(key=lambda line: int(line[0]))
    assert [(int(x[2]), float(x[3]), x[5]) for x in lines] == list(
        expected_reports([x.strip(" ") for x in posts.split("\n")[:-1]], values, 300)
    )
    assert (lines[0][4], len({bool(line[5]) for line in lines})) == ("", 2)


def test_a_lexicon_of_ones_own(cli):
    Path("in.txt").write_bytes(b"1\t0.5\tGood!\r\n\r\nbad bad :)")
    Path("mine").write_bytes(b'\xef\xbb\xbfgood\t+2\r\n\r\nbad \t-1.25\tmore\r\n":)"\t"1"')
    _, lines = table_of("tweets_epochs", input="in.txt", param={"lexicon": "mine"})
    assert lines == [["0", "1000", "2", "0.25", "", ""]]
    for text, words in (
        ("a\t2\nb\t-1,25\n", "mine, line 2"),
        ("\t5", "line 1"),
        ("\n", "no entry"),
    ):
        Path("mine").write_text(text)
        cli("exec -quiet -bench tweets_epochs -param lexicon=mine").refused(words)
