"""A visitor's state, links and downloads, and the one widget."""
