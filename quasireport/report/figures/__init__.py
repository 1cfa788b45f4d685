"""The figures of a study: what each plot shows, and its caption."""
