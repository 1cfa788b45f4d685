"""The ways to fit a design: each family has its estimator, its loss and its kind of error."""
