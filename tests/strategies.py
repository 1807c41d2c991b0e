"""For tests of what must hold for every input. The examples are the same on every run."""

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

seeded = settings(derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))


def joined(*pieces, size=8):
    return st.lists(st.sampled_from(pieces), min_size=1, max_size=size).map("".join)


any_text = st.text(st.characters() | st.sampled_from("\ud800\0\"\\\n'"), max_size=30)
