"""What onnx's reference evaluator and native onnxruntime make of a model without inputs."""

from __future__ import annotations

import multiprocessing
import warnings
from collections.abc import Callable
from multiprocessing.connection import Connection

import numpy as np
import onnx
import onnxruntime
from onnx.reference import ReferenceEvaluator

from draw import Array

Outputs = list[Array | list[Array]]
PATIENCE_SECONDS = 60


def _reference(model: bytes) -> Outputs:
    return list(ReferenceEvaluator(onnx.load_from_string(model)).run(None, {}))


def _onnxruntime(model: bytes) -> Outputs:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    session = onnxruntime.InferenceSession(model, options, enable_fallback=0)
    if any("float8" in output.type for output in session.get_outputs()):
        raise TypeError("NumPy would see float8 as uint8.")
    return list(session.run(None, {}))


ORACLES: dict[str, Callable[[bytes], Outputs]] = {
    "reference": _reference,
    "onnxruntime": _onnxruntime,
}


def _serve(connection: Connection) -> None:
    warnings.simplefilter("ignore")
    np.seterr(all="ignore")
    onnxruntime.set_default_logger_severity(4)
    while True:
        name, model = connection.recv()
        try:
            connection.send(ORACLES[name](model))
        except Exception:
            connection.send(None)


class Oracles:
    """Asks in another process, since some operands crash onnxruntime."""

    def __init__(self) -> None:
        self._start()

    def ask(self, name: str, model: bytes) -> Outputs | None:
        """Returns the outputs, or nothing if the oracle refuses, crashes or hangs."""
        self._connection.send((name, model))
        try:
            if self._connection.poll(PATIENCE_SECONDS):
                outputs: Outputs | None = self._connection.recv()
                return outputs
        except EOFError:
            pass
        self._process.kill()
        self._start()
        return None

    def _start(self) -> None:
        self._connection, theirs = multiprocessing.Pipe()
        self._process = multiprocessing.Process(target=_serve, args=(theirs,), daemon=True)
        self._process.start()
        theirs.close()
