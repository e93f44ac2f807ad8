"""`riskviz compile` leaves nothing for a visitor or a first fit to compile."""

import json
import pkgutil
import subprocess
import sys
import warnings
from importlib import import_module
from itertools import islice

import numpy as np
import pandas as pd
import pytest
from numba.extending import is_jitted

import riskviz
from riskviz import learn, lessons
from riskviz.server.warm import warm
from riskviz.ui.session import Session


def compiled_functions():
    found = pkgutil.walk_packages(learn.__path__, f"{learn.__name__}.")
    values = (value for module in found for value in vars(import_module(module.name)).values())
    return set(filter(is_jitted, values))


def signatures():
    return {
        f"{function.__name__}{signature}"
        for function in compiled_functions()
        for signature in function.signatures
    }


def use_it_in_other_ways():
    for name in lessons.catalogue():
        for view in lessons.load(name)[0].views:
            lesson, settings = lessons.load(name, view=view.name)
            for preset in lesson.view(settings).presets.values():
                changed, chosen, _ = lesson.resolve(preset, settings)
                Session(changed, chosen).finished().picture()
            if study := lesson.view(settings).study:
                list(islice(study.run(lesson.view(settings).run(settings)), 2))
    X = np.random.default_rng(1).normal(size=(60, 3))
    for model, y in [
        (riskviz.CVaRSGDRegressor(), X[:, 0]),
        (riskviz.COLKRegressor(), X[:, 0]),
        (riskviz.COLKRegressor(n_passes=2), X[:, 0]),
        (riskviz.COLKClassifier(), X[:, 0] > 0),
    ]:
        for table in (X, pd.DataFrame(X), X[:, :1], X.astype(np.float32)):
            model.fit(table, y, sample_weight=np.arange(60)).predict(table)
            model.partial_fit(table, y).partial_fit(table[:1], y[:1]).predict(table[:1])


def report():
    warm()
    warmed = signatures()
    # What compiled code calls is compiled into it, and need not be loaded by itself.
    reached = {function for function in compiled_functions() if function.signatures}
    for _ in compiled_functions():
        names = {name for function in reached for name in function.py_func.__code__.co_names}
        reached |= {function for function in compiled_functions() if function.__name__ in names}
    missed = [function.__name__ for function in compiled_functions() - reached]
    warnings.simplefilter("ignore")
    use_it_in_other_ways()
    print(json.dumps({"warmed": len(warmed), "missed": missed, "late": [*signatures() - warmed]}))


@pytest.fixture(scope="module")
def found():
    """In a new process, since other tests have loaded functions into this one."""
    code = "from tests.server.test_warm import report; report()"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stderr == ""
    return json.loads(done.stdout)


def test_every_compiled_function_is_warmed(found):
    assert found["warmed"] and found["missed"] == []


def test_presets_studies_and_users_tables_need_no_other_signature(found):
    assert found["late"] == []
