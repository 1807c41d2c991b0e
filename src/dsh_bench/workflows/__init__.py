"""Does what users ask for, such as a run, a pin or a confirmation. Every front end calls these."""
