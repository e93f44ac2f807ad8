"""Importing this loads all that a visitor may need, for forked kernels to share."""

import gc
import signal
from importlib import import_module

signal.signal(signal.SIGINT, signal.SIG_DFL)  # so that Ctrl-C just now leaves no traceback
import_module("riskviz.server.page_kernel")
import_module("riskviz.server.warm").warm()
gc.collect()
gc.freeze()  # or each kernel's collector would write to every shared page, and so copy it
