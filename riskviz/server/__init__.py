"""The `riskviz` command's server: a first picture at once, then a Voila kernel a visitor."""
