"""The parameters that ferret's input classes bring."""

FERRET = "ferret_sequential"


def test_the_huge_class_keeps_fifty(cli):
    def planned(more=""):
        (row,) = cli(f"exec -bench {FERRET} -input huge -print -json {more}").rows
        return row["spec"]["params"]["top_k"], row["params"]

    assert planned() == ("50", "")
    assert planned("-param top_k=10") == ("10", "top_k=10")
