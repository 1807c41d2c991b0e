id: built
task: Make built.bin.
assertions: [{kind: command, run: test -e built.bin}]
