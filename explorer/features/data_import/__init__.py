"""From a file or pasted text to a scene, rows to predict or a test file."""
