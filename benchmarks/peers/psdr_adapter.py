"""PSDR's polynomial ridge approximation (Hokanson and Constantine), with its default options."""

import importlib
import importlib.util
import sys
import time
from unittest import mock

import numpy


def import_polyridge():
    """The package as a whole no longer imports on current libraries, but the module with the fit does."""
    package = importlib.util.find_spec("psdr")
    if package is None:
        raise ModuleNotFoundError("PSDR is not installed, nor on PYTHONPATH")
    sys.modules["psdr"] = importlib.util.module_from_spec(package)  # Its __init__ is never run.
    for unused_by_the_fit in ("cvxpy", "cloudpickle"):
        sys.modules[unused_by_the_fit] = mock.MagicMock()
    for removed_alias in (int, float, bool):
        vars(numpy).setdefault(removed_alias.__name__, removed_alias)
    return importlib.import_module("psdr.polyridge")


def run(X, y, rank, degree):
    ridge = import_polyridge().PolynomialRidgeApproximation(int(degree.item()), int(rank.item()))
    X = numpy.ascontiguousarray(X)
    numpy.random.seed(0)
    start = time.perf_counter()
    ridge.fit(X, y)
    return {"seconds": time.perf_counter() - start, "subspace": ridge.U}
