"""Carrying trials out on a Dask cluster. `executor` and `packing` run on the client, and the rest on its workers."""
