"""Runs trials on a Dask cluster.

On the client: `executor`, `connection`, `ticket` and `packing`. On a worker: `session`, `unpacking`, `remote_project`
and `reaper`. `messages` defines what passes between them.
"""
