id: b
task: Make done.txt.
assertions: [{kind: file-exists, path: done.txt}]
