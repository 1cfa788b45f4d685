"""One writer a format. Each renders the same section templates with its own macros and its own escaping."""
