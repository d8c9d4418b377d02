"""Writes native onnxruntime's outputs for a first data set: record_outputs.py FOLDER TARGET"""

import sys
from pathlib import Path

import onnx

from complete_folder import open_session, write_outputs

if __name__ == "__main__":
    folder, target = map(Path, sys.argv[1:])
    inputs = map(onnx.load_tensor, folder.glob("test_data_set_0/input_*.pb"))
    feeds = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in inputs}
    write_outputs(target / "test_data_set_0", open_session(folder / "model.onnx"), feeds)
