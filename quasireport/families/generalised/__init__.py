"""Generalised linear models, and the ordinal one. `family.py` has what they share, and `newton.py` their solver."""
