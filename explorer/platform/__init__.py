"""The clipboard, downloads, files and storage: a protocol, and the browser's implementation."""
