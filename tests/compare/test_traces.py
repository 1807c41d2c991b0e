"""Where two traces part."""

import json

from dsh_bench.compare.behaviour import first_divergence
from dsh_bench.results.trace import Entry, Session, Trace


def test_two_writes_to_one_file_part_at_their_first_differing_line():
    def trace(line):
        arguments = json.dumps({"file_path": "a.py", "content": f"same\n{line}\nsame"})
        return Trace(
            sessions=[Session(id="r")], entries=[Entry(kind="tool", session="r", tool="write", arguments=arguments)]
        )

    parting = first_divergence(trace("x = 1"), trace("x = 2"))
    assert (parting.before, parting.after) == ("write a.py: x = 1", "write a.py: x = 2")
    assert first_divergence(trace("x = 1"), trace("x = 1")) is None
