"""What a model is made of: factors, terms and interactions, their columns, and their text in a formula."""
