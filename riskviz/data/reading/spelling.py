"""Moved."""

from riskviz.data.wording import listed, quoted

__all__ = ["listed", "quoted"]
