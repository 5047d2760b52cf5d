"""What the user has open and what is being made of it, with no widgets."""
