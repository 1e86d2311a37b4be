"""One module or package for each part of the page. Features never import each other."""
