"""Designs, their statsmodels fits, and what a fitted model says: coefficients, slopes and predictions."""
