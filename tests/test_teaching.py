"""The teaching guide keeps step with the lessons."""

import re
from pathlib import Path

import pytest

from riskviz.ui import links

GUIDE = (Path(__file__).parents[1] / "docs" / "teaching.md").read_text("utf-8")
LINK = r"`/\?([^`]+)`"


@pytest.mark.parametrize("query", sorted(set(re.findall(LINK, GUIDE))))
def test_every_link_opens_and_has_what_its_row_asks_for(query):
    session, problems = links.read(query)
    assert not problems
    for row in re.findall(rf"`/\?{re.escape(query)}`.*", GUIDE):
        assert set(re.findall(r'Load "([^"]+)"', row)) <= set(session.presets)
        assert session.view.predictions or "Predict" not in row
        assert session.view.challenges or "challenge" not in row


def test_the_blocks_start_on_time_and_fill_ninety_minutes():
    clock = 0
    for hour, minute, length in re.findall(r"^### .*\((\d):(\d\d)\)|^\| (\d+) \|", GUIDE, re.M):
        assert length or clock == 60 * int(hour) + int(minute)
        clock += int(length or 0)
    assert clock == 90
