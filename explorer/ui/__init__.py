"""What all panels share: widgets, the page's shell, and the renderer."""
