"""One class for each section, whose sentences, tables and plots its template arranges."""
