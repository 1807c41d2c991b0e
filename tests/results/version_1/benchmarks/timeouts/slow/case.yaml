id: slow
task: Make done.txt.
assertions: [{kind: file-exists, path: done.txt}]
timeoutSeconds: 0.2
