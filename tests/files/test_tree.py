"""Reading a case's folders."""

import pytest
from support import Refused

from dsh_bench import limits


def test_a_fixture_past_the_limit_is_refused(place):
    with (place.case(files={"fixture/a": ""}) / "fixture/a").open("wb") as file:
        file.truncate(limits.FIXTURE_BYTES + 1)
    with pytest.raises(Refused, match="holds more than"):
        place.run("true")
