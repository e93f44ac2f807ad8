"""What the learners raise."""


class DivergenceError(ValueError):
    """Training blew up. The message names the setting to change."""
