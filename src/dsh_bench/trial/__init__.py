"""Runs one trial: its sandbox, its work, its grading and its outcome. It schedules nothing and saves nothing."""
