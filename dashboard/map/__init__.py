"""The map: what to draw (scales, raster), its live view, and figures of it."""
