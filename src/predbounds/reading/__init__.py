"""A path in, a table of cells out. Nothing here knows of classifiers."""
