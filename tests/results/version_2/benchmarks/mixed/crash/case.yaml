id: crash
task: Make done.txt.
assertions: [{kind: file-exists, path: done.txt}]
