"""The widgets that screens are made of. They draw only the lines in view, and never read text as markup."""
