"""Linear mixed models: the family, the variances of its random effects, and each group's own effect."""
