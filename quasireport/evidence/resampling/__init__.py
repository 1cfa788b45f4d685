"""The whole procedure again on other rows: bootstrap replicates for stability, and folds for held-out error."""
