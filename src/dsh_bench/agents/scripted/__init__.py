"""Serves a model on loopback that follows a script. The runtime in front of it is the real one."""
