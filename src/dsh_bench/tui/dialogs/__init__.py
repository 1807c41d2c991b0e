"""What opens over a screen: questions, forms and things to read."""
