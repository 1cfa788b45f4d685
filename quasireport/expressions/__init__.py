"""Expressions over a table's columns, such as `cost / fuel` or `area < 4000 and sale == 'Normal'`.

They look like Python, but the grammar is closed and the tree is interpreted here, so a file or a flag runs no code.
"""

from quasireport.expressions.expression import Expression

__all__ = ["Expression"]
