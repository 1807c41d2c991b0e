"""Reading each test's result: one module for each test runner."""
