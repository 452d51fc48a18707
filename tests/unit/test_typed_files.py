"""Files that users type, or that spbench writes for them, in forms that are easy to refuse."""

import os
from pathlib import Path

import spbench


def test_an_input_whose_path_is_not_utf_8_is_read_back(cli):
    file = Path(os.fsdecode(b"caf\xe9")).absolute()
    file.write_text("some words")
    spbench_own = Path("spbench-own")
    spbench_own.mkdir()
    escaped = str(file).replace("\udce9", "\\uDCE9")
    (spbench_own / "inputs.yaml").write_text(f'inputs: {{bzip2: {{x: {{path: "{escaped}"}}}}}}')
    listed = {row["input"]: row["path"] for row in cli("list-inputs -app bzip2 -json").rows}
    assert listed["x"] == str(file)


def test_a_campaign_is_read_as_yaml_whatever_its_name():
    Path("c.json").write_text("{runs: [{bench: synthetic_sequential, items: [1, 2],}]}  # two")
    assert sorted(spbench.campaign("c.json", print=True)["item_limit"]) == [1, 2]


def test_a_registered_md5_is_not_that_of_a_run_that_turns_decompression_off(cli):
    Path("packed").write_text("some words")
    cli(f"new-input -app bzip2 -id z -input packed -param decompress=true -md5 {'0' * 32}")
    line = "exec -bench bzip2_sequential -input z -test-result -json"
    statuses = [cli(line + more).rows[0]["status"] for more in ("", " -param decompress=false")]
    assert statuses == ["wrong_output", "ok"]
