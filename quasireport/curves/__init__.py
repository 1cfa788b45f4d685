"""The mathematics of one curve: transforms, their catalogues, and how far each is from a line."""
