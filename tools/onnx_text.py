"""Turns a model in ONNX's text syntax into its bytes: onnx_text.py < MODEL.txt > MODEL.onnx"""

import subprocess
import sys

import toolchain

PARSE = """
import sys, onnx
sys.stdout.buffer.write(onnx.parser.parse_model(sys.stdin.read()).SerializeToString())
"""

if __name__ == "__main__":
    sys.exit(subprocess.call([toolchain.ONNX.program("python"), "-c", PARSE]))
