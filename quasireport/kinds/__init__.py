"""What kind of data a table holds, and the options of the analysis that suits it."""
