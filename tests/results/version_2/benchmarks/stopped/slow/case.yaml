id: slow
task: Make done.txt.
timeoutSeconds: 1
assertions: [{kind: file-exists, path: done.txt}]
