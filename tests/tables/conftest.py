import io

import pytest

from quasireport.tables import read_table


@pytest.fixture
def read():
    """Read text or bytes as a file."""

    def read(content, **options):
        return read_table(io.BytesIO(content.encode() if isinstance(content, str) else content), **options)

    return read


@pytest.fixture
def values():
    """A frame as plain lists, with None for what is missing."""
    return lambda frame: frame.astype(object).where(frame.notna(), None).to_dict("list")
