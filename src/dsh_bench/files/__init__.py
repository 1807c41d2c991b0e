"""Trees of files, what changed in one, and contents kept by digest: the one hasher and the one copier."""
