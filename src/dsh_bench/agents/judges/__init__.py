"""The two ways to reach a judge's model."""
