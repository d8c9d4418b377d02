"""Saves arrays in the ways that NumPy can, into the folder that is its argument."""

import os
import sys

import numpy as np

os.chdir(sys.argv[1])
cube = np.arange(24).reshape(2, 3, 4)
np.save("fortran.npy", np.asfortranarray(cube, np.float32))
np.save("big_endian.npy", np.asfortranarray(cube, ">f8"))
np.save("a=b.npy", cube.astype(np.int32))
np.savez("only.npz", cube)
np.savez_compressed("named.npz", other=np.array([None]), x=cube)
np.savez("pair.npz", np.array([1.0]), np.array([2], np.int32))
np.savez("strangers.npz", a=cube, b=cube)
np.save("words.npy", np.array([["a", "ünï😀"], ["", "d e"]]).T)
np.save("bytes.npy", np.array([b"ab", "é".encode()]))
np.save("objects.npy", np.array(["a"], object))
np.save("fraction.npy", np.array([1.0, 2.5]))
np.save("vast.npy", np.array([2**53 + 1]))
doubles = np.random.default_rng(0).standard_normal(2000) * 2.0 ** np.arange(-30, 20).repeat(40)
doubles[:5] = [-0.0, np.inf, 65519.9, 2049, 2051]
np.save("doubles.npy", doubles)
with np.errstate(over="ignore"):
    np.save("halves.npy", doubles.astype(np.float16))
