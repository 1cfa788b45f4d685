"""Choosing a model: a procedure is a family and a list of stages, run on rows. Each stage has a module."""
