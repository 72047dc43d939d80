"""The subspace power method of Kileel and Pereira. Put the folder python/ of joaompereira/SPM on PYTHONPATH."""

import time

import numpy
from SPM import subspace_power_method


def run(entries, dimension, order):
    n, k = int(dimension.item()), int(order.item())
    diagonal = numpy.zeros((3,) * k)
    numpy.fill_diagonal(diagonal, 1)
    subspace_power_method(diagonal)  # numba compiles here, off the clock.

    tensor = entries.reshape((n,) * k)
    times = []
    while len(times) < 5 and sum(times) < 1:
        start = time.perf_counter()
        components, weights = subspace_power_method(tensor)
        times.append(time.perf_counter() - start)
    return {"weights": weights, "components": components, "seconds": min(times)}
