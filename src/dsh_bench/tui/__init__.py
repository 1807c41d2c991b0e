"""The terminal UI, a front end over the same workflows and events as the command line."""
