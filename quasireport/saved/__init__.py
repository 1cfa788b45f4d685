"""Results as versioned JSON, and prediction from such a file. docs/json.md has the format."""

from quasireport.saved.loading import load
from quasireport.saved.writing import dumps, to_json

__all__ = ["dumps", "load", "to_json"]
