"""Does what users ask for, with one module for each command. Every front end calls these."""
