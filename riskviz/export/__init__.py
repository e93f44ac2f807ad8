"""Pages that need no server: a lesson as a handout, or the whole course as a site."""
