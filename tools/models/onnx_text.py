"""Turns a model in ONNX's text syntax, on standard input, into its bytes."""

import subprocess
import sys

import toolchain

PARSE = """
import sys, onnx
sys.stdout.buffer.write(onnx.parser.parse_model(sys.stdin.read()).SerializeToString())
"""

if __name__ == "__main__":
    sys.exit(subprocess.call([toolchain.ONNX.program("python"), "-c", PARSE]))
