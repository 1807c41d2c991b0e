"""A regression bench for coding agents on DeepSeek Harness.

The API is `load_suite`, `run_suite`, `load_run` and `compare_runs`. Bad input raises `BenchError`.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"
__all__ = ["BenchError", "Comparison", "Scorecard", "Suite", "compare_runs", "load_run", "load_suite", "run_suite"]

if TYPE_CHECKING:
    from dsh_bench.api import BenchError, Comparison, Scorecard, Suite, compare_runs, load_run, load_suite, run_suite
else:

    def __getattr__(name: str) -> object:
        """The API is loaded on first use, so that the command line starts quickly."""
        if name not in __all__:
            raise AttributeError(name)
        return getattr(import_module("dsh_bench.api"), name)
