"""The plots. Each is one set of axes, so that a page can arrange them to suit its width."""
