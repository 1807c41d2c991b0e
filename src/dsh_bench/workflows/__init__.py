"""What users ask for, one module each. Every front end calls these."""
