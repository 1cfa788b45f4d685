"""What several sections, or the terminal, say alike: names, equations, effects, findings and tables of models."""
