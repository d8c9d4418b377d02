"""Runs a compile command through ccache, with its `--include=` headers precompiled.

A header that CMake precompiles names its checkout, so no two checkouts could share an object.
These live in the toolchain's cache instead, under a digest of their text and flags.
"""

import fcntl
import hashlib
import os
import subprocess
import sys

PRELUDE = "--include="
# Options that name files of the checkout in the next argument.
FILE_OPTIONS = ("-o", "-c", "-MT", "-MF")


def with_precompiled_prelude(command: list[str], cache: str) -> list[str]:
    """Returns `command` with one precompiled header in place of its preludes."""
    text = ""
    for argument in command:
        if argument.startswith(PRELUDE):
            with open(argument.removeprefix(PRELUDE)) as prelude:
                text += prelude.read()
    if not text:
        return command
    rest = [argument for argument in command if not argument.startswith(PRELUDE)]
    return [*rest, "-include-pch", _precompile(text, _without_checkout(rest), cache)]


def _without_checkout(command: list[str]) -> list[str]:
    kept = []
    arguments = iter(command)
    for argument in arguments:
        if argument in FILE_OPTIONS:
            next(arguments)
        elif argument == "-isystem":
            if not (folder := next(arguments)).endswith("/generated"):
                kept += [argument, folder]
        elif not argument.startswith(("-I", "-MD")):
            kept.append(argument)
    return kept


def _precompile(text: str, compiler: list[str], cache: str) -> str:
    digest = hashlib.sha256("\n".join([text, *compiler]).encode()).hexdigest()[:16]
    header, output = f"{cache}/{digest}.h", f"{cache}/{digest}.pch"
    # ccache reads this file in place of the large one. It is written last.
    checksum = f"{output}.sum"
    os.makedirs(cache, exist_ok=True)
    with open(f"{cache}/{digest}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not os.path.exists(checksum):
            with open(header, "w") as file:
                file.write(text)
            options = ["-fpch-instantiate-templates", "-Xclang", "-fno-pch-timestamp"]
            subprocess.check_call([*compiler, *options, "-c", "-xc++-header", header, "-o", output])
            with open(checksum, "w") as file:
                file.write(digest)
    return output


if __name__ == "__main__":
    preludes = os.environ["SANDERLING_PRELUDES"]
    os.execvp("ccache", ["ccache", *with_precompiled_prelude(sys.argv[1:], preludes)])
