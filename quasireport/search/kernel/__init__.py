"""The compiled part of the search. Importing any module here imports numba."""
