"""One report, as terminal text, HTML or a plot."""
