id: tested
task: Make the tests pass.
allowedPaths: []
assertions: [{kind: tests, run: python3 -m unittest sums}]
