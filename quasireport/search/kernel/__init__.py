"""The compiled part of the search. Importing any module here but `stepwise` imports numba."""
