"""Models fitted by a partial likelihood: Cox's, and that of matched sets. `family.py` has what they share."""
