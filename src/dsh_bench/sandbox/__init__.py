"""A trial's folders, its confinement, its processes, and what changed in its workspace."""
