id: slow
task: Make done.txt.
timeoutSeconds: 0.2
assertions: [{kind: file-exists, path: done.txt}]
