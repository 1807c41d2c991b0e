id: b
task: Make done.txt.
assertions: [{kind: command, run: ls done.txt}]
