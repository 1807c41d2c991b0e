"""Defines the assertions: one class for each kind, holding its fields and its check."""
