"""What the table of costs says of a change, by how much the trials show."""

from types import SimpleNamespace

import pytest

from dsh_bench.compare.model import Measure
from dsh_bench.reports.comparison import measure_blocks


@pytest.mark.parametrize(
    ("figures", "shown"),
    [
        ({"change": 3.39}, ["+339%?", "too few trials to tell"]),
        ({"change": -0.28, "low": -1, "high": 2286.5}, ["-28%?", "too few trials to tell"]),
        ({"change": 0.01, "low": -0.16, "high": 0.19}, ["no clear change", "-16% to +19%"]),
        ({"change": 5, "low": 4, "high": 6, "moved": True}, ["+500%", "+400% to +600%"]),
    ],
)
def test_no_clear_change_is_said_only_where_the_trials_could_have_shown_one(figures, shown):
    measure = Measure(name="tokens", before=1, after=1, cases=1, **figures)
    _heading, table = measure_blocks(SimpleNamespace(measures=[measure]))
    assert [cell.text for cell in table.rows[0][3:]] == shown
