"""Tables to figures, metrics and the HTML page."""
