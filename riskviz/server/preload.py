"""Importing this loads all that a visitor may need, for forked kernels to share."""

import gc
import sys

sys.modules["debugpy"] = None  # type: ignore[assignment]  # as in `run_kernel`

import ipykernel.kernelapp  # noqa: E402, F401

import riskviz.ui.app  # noqa: E402, F401
from riskviz.server.warm import warm  # noqa: E402

warm()
gc.collect()
gc.freeze()  # or each kernel's collector would write to every shared page, and so copy it
