"""The judges that compare an output with a generated input's answers."""

from pathlib import Path

import pytest

from spbench._catalog.inputs import input_class
from spbench._inputs.generators.dispatch import find_fault

LANE = "frame,kind,x1,y1,x2,y2\n0,left,0,100,100,0\n0,right,200,100,100,0\n"
HEAD = "frame,name,centre_x,centre_y\n0,jet,50,50\n"
BOX = "frame,x,y,width,height,name\n"
RANKS = "query,rank,photo\n"


@pytest.mark.parametrize(
    ("app", "known", "output", "fault"),
    [
        ("lane", LANE, LANE.replace("left,0,", "left,5,"), None),  # 5 / √2 from the line
        ("lane", LANE, LANE.replace("left,0,", "left,7,"), "left border of frame 0 is 5 pixels"),
        ("lane", LANE, LANE.replace("right", "segment"), "frame 0 has no right border"),
        ("person", HEAD, BOX + "0,30,30,40,40,jet", None),
        ("person", HEAD, BOX + "0,30,30,40,40,amber", "jet was taken for amber"),
        ("person", HEAD, BOX + "0,45,30,40,40,jet", "jet was not found"),
        ("person", HEAD, BOX + "0,30,30,40,40,jet\n0,0,0,9,9,jet", "2 were found"),
        ("ferret", "query,photo\nq,a", RANKS + "q,1,a\nq,2,b", None),
        ("ferret", "query,photo\nq,a", RANKS + "q,1,b\nq,2,a", "q did not rank a first"),
    ],
)
def test_the_judges(app, known, output, fault):
    Path("known").write_text(known)
    Path("output").write_text(output)
    found = find_fault(input_class(app, "test").recipe, Path("known"), Path("output"), 1)
    assert fault in found if fault else found is None
