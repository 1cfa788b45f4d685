"""Reading the tables that analysts really have."""

from quasireport.tables.cells import MARKERS, missing_cells, mostly_numbers, parse_numbers
from quasireport.tables.columns import LIMIT, is_code
from quasireport.tables.reader import read_table
from quasireport.tables.reading import Reading, reading_of

__all__ = [
    "LIMIT",
    "MARKERS",
    "Reading",
    "is_code",
    "missing_cells",
    "mostly_numbers",
    "parse_numbers",
    "read_table",
    "reading_of",
]
