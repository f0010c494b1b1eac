"""Feeds for models, and for ONNX Runtime's quantiser."""

import numpy as np
from onnxruntime.quantization import CalibrationDataReader


def noise(*shape):
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


class Calibration(CalibrationDataReader):
    def __init__(self, feeds):
        self.remaining = iter([feeds])

    def get_next(self):
        return next(self.remaining, None)
