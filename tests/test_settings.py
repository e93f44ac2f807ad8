"""A setting is declared once, so every door gives the same answer."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import riskviz
from riskviz.learn.colk_settings import COLK, COLKSettings
from riskviz.settings import COUNT, CVAR_SGD, FINITE, FLAG, POSITIVE, one_of

X, Y = np.linspace(0, 1, 20)[:, None], np.arange(20) % 2


@pytest.mark.parametrize(
    ("domain", "inside", "outside"),
    [
        (FINITE, [-1, 0.5, np.float32(2)], [np.nan, np.inf, 10**400, True, "1", None, 1j, [1]]),
        (COUNT, [1, np.int64(3)], [0, 2.0, True]),
        (FLAG, [True, np.False_], [1, "yes"]),
        (POSITIVE.or_("auto").or_(None), ["auto", None, 1e-300], [0, "Auto", np.ones(2)]),
        (one_of("a", "b"), ["a"], ["c", None, ["a"], np.array(["a", "b"])]),
    ],
)
def test_a_domain_returns_what_it_holds_and_names_what_it_does_not(domain, inside, outside):
    for value in inside:
        assert domain.check("size", value) is value
    for value in outside:
        with pytest.raises(ValueError, match=f"^size must be {domain.words}, not "):
            domain.check("size", value)


@pytest.mark.parametrize("name", ["threshold_step", "cvar_limit", "multiplier_step", "step_size"])
def test_the_learner_and_its_estimator_both_refuse_a_zero(name):
    with pytest.raises(ValueError, match=f"{name} must be a finite number above 0"):
        COLKSettings(**{name: 0})
    with pytest.raises(ValueError, match=f"{name} must be a finite number above 0"):
        riskviz.COLKClassifier(**{name: 0}).fit(X, Y)


def test_every_setting_has_a_valid_default_and_help():
    for setting in (*COLK.values(), *CVAR_SGD.values()):
        setting.check(setting.default)
        assert setting.help.endswith(".")


def test_the_manual_lists_each_of_colks_settings():
    manual = (Path(__file__).parents[1] / "docs" / "colk.md").read_text("utf-8")
    assert [name for name in COLK if f"`{name}`" not in manual] == []


def test_reading_the_declarations_loads_no_compiler():
    code = "import sys, riskviz.learn.colk_settings; assert 'numba' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
