"""Runs a peer's adapter fairly, for run_peer() of the benchmark harness.

    peer.py ADAPTER.py REQUEST

An adapter defines run(**arrays), which takes two-dimensional arrays and returns a dict of numbers, vectors and
matrices. It imports its peer from wherever the user has it installed, and times the peer's own work alone.
"""

import contextlib
import json
import os
import runpy
import sys

# One thread, as the library gets, and the BLAS kernel that suits this processor. Both are read when numpy loads.
for library in ("OMP", "OPENBLAS", "MKL", "NUMBA"):
    os.environ[f"{library}_NUM_THREADS"] = "1"
for override in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
    os.environ.pop(override, None)


def call(adapter, request):
    import numpy
    import threadpoolctl

    inputs = {name: numpy.fromfile(a["file"]).reshape(a["shape"], order="F") for name, a in request.items()}
    with contextlib.redirect_stdout(sys.stderr):
        outputs = runpy.run_path(adapter)["run"](**inputs)

    arrays = {}
    for name, output in outputs.items():
        array = numpy.atleast_2d(numpy.asarray(output, dtype=float).T).T
        arrays[name] = {"rows": array.shape[0], "cols": array.shape[1], "values": array.ravel(order="F").tolist()}
    kernels = {
        f"{pool['internal_api']} {pool['version']} ({pool.get('architecture')})"
        for pool in threadpoolctl.threadpool_info()
        if pool["user_api"] == "blas"
    }
    blas = ", ".join(sorted(kernels)) or "the reference BLAS, which is slow: install OpenBLAS for a fair time"
    return json.dumps({"arrays": arrays, "blas": blas}, allow_nan=False)


if __name__ == "__main__":
    try:
        print(call(sys.argv[1], json.loads(sys.argv[2])))
    except Exception as error:  # A missing or failing peer is a line of the report, not the end of the suite.
        print(f"{type(error).__name__}: {error}", end="")
        sys.exit(1)
