"""All of the judge: which model it is, how it is reached, and how it is asked."""
