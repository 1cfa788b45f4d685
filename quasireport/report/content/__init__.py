"""What the document says: one class a section, whose sentences, tables and plots the templates arrange."""
