"""Any patsy formula: reading it, building its design, and fitting it. Only this package imports patsy."""
