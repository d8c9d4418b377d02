"""Runs a tool of one of the families: python3 tools FAMILY.MODULE [ARGUMENT...]

Started by its own path, a module in a family's folder could not import the other families.
"""

import runpy
import sys

if __name__ == "__main__":
    del sys.argv[0]
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
