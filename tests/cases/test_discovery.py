"""No case file is passed over in silence."""

import pytest
from support import DONE

from dsh_bench.cases.selection import list_suites


@pytest.mark.parametrize(
    "path",
    [
        "x.case.yml",
        "demo/x.case.yml",
        "demo/case.yaml",
        "demo/one/x.case.json",
        "demo/two/x.case.yaml",
        "demo/group/two/case.yaml",
        "other/x.case.yml",
    ],
)
def test_a_case_file_in_the_wrong_place_is_reported(place, path):
    place.case(files={"fixture/data.case.json": "{}"})
    file = place.write(f"benchmarks/{path}", {"id": "x", "task": "Do it.", "assertions": [DONE]})
    assert [problem.place for suite in list_suites(place.project) for problem in suite.problems] == [str(file)]
