"""The immutable scene, its edits, and the store that holds the current one."""
