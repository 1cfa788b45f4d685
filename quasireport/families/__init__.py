"""One module for each kind of response, and what they share. `family.py` says what a family owns."""
