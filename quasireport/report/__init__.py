"""The documents. This layer words, draws and writes results, and computes no statistics."""
