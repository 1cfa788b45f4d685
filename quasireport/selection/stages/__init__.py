"""The stages of a procedure. Each takes the selection so far, decides one thing, and notes it in the trace."""
