"""What the evidence consists of: codes and numbers, with tables and short English descriptions. Nothing is computed."""
