"""The terminal UI: a front end over the same events and workflows as the command line."""
