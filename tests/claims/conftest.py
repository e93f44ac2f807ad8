import pytest


@pytest.fixture
def claim(record_property):
    """Record a row of docs/claims.md: a source's claim, and what this test measured for it."""

    def record(source, says, measured, verdict, lesson):
        assert source in ("poster", "slides")
        assert verdict in ("reproduces", "in part", "does not reproduce")
        record_property("claim", [source, says, measured, verdict, lesson])

    return record
