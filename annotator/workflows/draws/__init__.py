"""Planning, drawing and following rounds."""
