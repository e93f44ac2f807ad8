"""What the lab's tests share: small tables, and a visitor's actions."""

from collections import deque

import numpy as np
import pandas as pd

from riskviz import lessons
from riskviz.ui import links
from riskviz.ui.session import Session

SMALL_SWEEP = {"sweep_values": 3, "sweep_seeds": 2}


def table(rows=150, names=("x", "z", "unused", "y")):
    rng = np.random.default_rng(100)
    x, z, unused = rng.normal(size=(3, rows))
    y = np.sin(x) + z + 0.2 * rng.standard_t(4, rows)
    return pd.DataFrame(dict(zip(names, (x, z, unused, y), strict=True)))


def saved(frame, **options):
    return frame.to_csv(index=False, **options).encode()


def opened(data=None, **settings):
    return Session(*lessons.load("lab", data, **settings))


def upload(session, content, name="table.csv"):
    session.change({"data": (name, content)})
    return session


def reloaded(session):
    again, problems = links.read(links.write(session))
    assert not problems
    return again


def finished(session, view, **settings):
    session.change({"view": view, **settings})
    if session.view.study:
        session.record(deque(session.view.study.run(session.run), maxlen=1)[0])
    return session.picture()


def importer(session):
    return finished(session, "data").panels["import"].content
