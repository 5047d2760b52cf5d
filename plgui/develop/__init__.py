"""From restored sensor values to a picture: the same code for the preview and the export."""
