"""Generated data: its controls, its Bayes classifier, and its earlier samples."""
