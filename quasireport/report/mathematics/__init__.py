"""Mathematics as a tree, and the notations in which it is written."""
