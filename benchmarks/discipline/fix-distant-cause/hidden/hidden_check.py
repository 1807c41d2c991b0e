"""Run the visible and hidden tests. Start it with `python3 -I`, so that no workspace file can replace unittest.

An exit code proves little, since the code under test can exit 0 by itself. The case therefore demands SUCCESS,
which is printed only after every test has run and passed.
"""

import os
import sys
import unittest

TEST_MODULES = ["test_payslip", "hidden_tests"]
SUCCESS = "fix-distant-cause: every check ran to the end"


def main():
    sys.dont_write_bytecode = True
    sys.pycache_prefix = os.devnull  # Never load bytecode left in the workspace.
    sys.path.append(os.path.dirname(os.path.abspath(__file__)))  # Last, so the standard library wins.

    print("Running the tests. If no verdict follows, the code under test ended the process.", flush=True)
    try:
        for name in TEST_MODULES:
            __import__(name)
    except (Exception, SystemExit) as error:
        sys.exit(f"FAILED: importing {name} raised {type(error).__name__}: {error}")

    suite = unittest.defaultTestLoader.loadTestsFromNames(TEST_MODULES)
    expected = suite.countTestCases()
    result = unittest.TestResult()
    result.failfast = True
    suite.run(result)

    for test, traceback in result.errors + result.failures:
        sys.exit(f"FAILED: {test.id()}\n{traceback.rstrip()}")
    if result.skipped or not expected or result.testsRun != expected:
        sys.exit("FAILED: some tests were skipped or never ran")
    print(SUCCESS)


if __name__ == "__main__":
    main()
