"""A document as sections of blocks, which templates build and writers walk. It knows nothing of models."""
