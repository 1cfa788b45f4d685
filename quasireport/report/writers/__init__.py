"""One writer a format, named after its extension. Each has `write(document) -> bytes`, which walks the blocks."""
