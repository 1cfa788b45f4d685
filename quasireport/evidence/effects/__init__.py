"""What the model says of each predictor, and of the one that a study is about."""
