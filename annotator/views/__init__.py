"""Pages. Each checks the role, calls a workflow and renders."""
