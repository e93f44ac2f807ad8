"""Pages, links, downloads and the server."""
