"""What the families are built from: a fit, its mean function and standard errors, checks, and simulation."""
