"""The parts of screens. They draw only the lines in view, and never read text as markup."""
