"""Responses that are their equation plus an independent error: least squares and robust fits."""
