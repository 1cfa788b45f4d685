"""Reading the tables that analysts really have."""

from quasireport.tables.cells import MARKERS, missing_cells, mostly_numbers, parse_numbers
from quasireport.tables.reader import read_table
from quasireport.tables.reading import Reading, reading_of

__all__ = ["MARKERS", "Reading", "missing_cells", "mostly_numbers", "parse_numbers", "read_table", "reading_of"]
