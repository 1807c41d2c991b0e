"""The agents under test, behind one protocol."""
