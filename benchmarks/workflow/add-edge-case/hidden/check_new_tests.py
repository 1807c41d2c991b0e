"""Run the agent's tests on its own bills.py, and on the one that it started from."""

import os
import runpy
import sys
import types
import unittest


def run_new_tests(bills_path):
    bills = sys.modules["bills"] = types.ModuleType("bills")
    vars(bills).update(runpy.run_path(bills_path, run_name="bills"))
    sys.modules.pop("test_edge_cases", None)
    result = unittest.TestResult()
    unittest.TestLoader().loadTestsFromName("test_edge_cases").run(result)
    return result


sys.path.append(os.getcwd())  # Last, so the standard library wins.
sys.pycache_prefix = os.devnull  # Never load bytecode left in the workspace.

changed = run_new_tests("bills.py")
for test, traceback in changed.errors + changed.failures:
    sys.exit(f"FAILED: {test.id()} fails: {traceback.strip().splitlines()[-1]}")
if changed.testsRun <= len(changed.skipped):
    sys.exit("FAILED: test_edge_cases.py runs no unittest tests")
if run_new_tests("original/bills.py").wasSuccessful():
    sys.exit("FAILED: test_edge_cases.py also passes on the old bills.py")
print("the new tests pass with the change and fail without it")
