"""Element-wise operators, casts, reductions and normalisations."""

from __future__ import annotations

import numpy as np
from onnx import TensorProto

from draw import Draw, dtype_of, recipe


def _sprinkle(d: Draw, index: int) -> None:
    array = d.operand(index)
    if array.size and array.dtype in (np.float16, np.float32, np.float64) and d.chance(0.25):
        array.flat[d.randrange(array.size)] = d.pick(np.nan, np.inf, -np.inf, -0.0, 30, -30)


@recipe("""Abs Acos Acosh Asin Asinh Atan Atanh BitwiseNot Ceil Celu Cos Cosh Elu Erf Exp Expm1
    Floor Gelu HardSigmoid HardSwish Identity IsInf IsNaN LeakyRelu Log Log1p Mish Neg Not
    Reciprocal Relu Round Selu Shrink Sigmoid Sign Sin Sinh Softplus Softsign Sqrt Swish Tan Tanh
    ThresholdedRelu""")
def unary(d: Draw) -> None:
    d.data(0, d.shape())
    _sprinkle(d, 0)
    d.may(alpha=d.pick(0.5, 2.0), beta=0.25, gamma=1.5, bias=1.0, lambd=d.pick(0.0, 1.0))
    d.may(approximate=d.pick("none", "tanh"))
    d.flags("detect_negative", "detect_positive")


@recipe("""Add And BitwiseAnd BitwiseOr BitwiseXor Equal Greater GreaterOrEqual Less LessOrEqual Max
    Mean Min Mul Or StringConcat Sub Sum Where Xor""")
def broadcast(d: Draw) -> None:
    shape = d.shape()
    is_variadic = d.schema.max_input > 3
    for index in range(d.randint(1, 4) if is_variadic else len(d.schema.inputs)):
        d.data(index, shape if d.chance() or (is_variadic and d.opset < 8) else d.narrowed(shape))
        _sprinkle(d, index)


@recipe("GeGLU SwiGLU")
def gated(d: Draw) -> None:
    shape = d.shape()
    d.data(0, shape)
    d.data(1, shape)
    d.may(alpha=d.pick(0.5, 2.0), approximate=d.pick("none", "tanh"))


@recipe("Div Mod")
def divide(d: Draw) -> None:
    shape = d.shape()
    d.data(0, d.narrowed(shape), -40, 40)
    d.data(1, d.narrowed(shape))
    d.operand(1)[d.operand(1) == 0] = 2
    d.put(fmod=d.pick(0, 1) if d.is_integer() or d.opset >= 28 else 1)


@recipe("Pow")
def power(d: Draw) -> None:
    shape = d.shape()
    d.data(0, d.narrowed(shape), 0 if d.is_integer() and not d.is_integer(1) else -3)
    d.data(1, d.pick([], d.narrowed(shape)), 0 if d.is_integer() else -3)


@recipe("BitShift")
def shift(d: Draw) -> None:
    shape = d.shape()
    d.data(0, d.narrowed(shape), -128, 255)
    # From opset 28 on every amount has a result.
    d.data(1, d.narrowed(shape), *(d.pick((0, 7), (-2, 70)) if d.opset >= 28 else (0, 7)))
    d.put(direction=d.pick("LEFT", "RIGHT"))


@recipe("PRelu")
def prelu(d: Draw) -> None:
    shape = d.shape()
    d.data(0, shape)
    d.data(1, d.narrowed(shape))


@recipe("Clip")
def clip(d: Draw) -> None:
    d.data(0, d.shape())
    _sprinkle(d, 0)
    d.may(min=d.pick(0.0, 1.0, 3.0), max=d.pick(0.0, 2.0))


@recipe("Cast CastLike")
def cast(d: Draw) -> None:
    target = dtype_of(d.types["T2"])
    # A value outside an integer's range has no defined result.
    high = 1 if "int2" in target.name else 3
    low = 0.25 if "e8m0" in target.name else 0 if target.name.startswith("u") else -high
    if d.dtype().kind == "O":
        d.put(input=[str(number) for number in d.ints(d.size(), 1, high)])
    else:
        d.data(0, d.shape(), low, high)
    if d.op == "CastLike":
        d.data(1, d.shape())
    d.put(to=d.types["T2"])
    d.flags("saturate")


@recipe("BitCast")
def bit_cast(d: Draw) -> None:
    d.data(0, d.shape())
    peers = {1: (2, 3), 2: (4, 5), 4: (6, 12), 8: (7, 13)}[d.dtype().itemsize]
    is_packed = d.dtype().name.endswith(("int4", "int2", "e2m1fn"))
    d.put(to=d.types["T1"] if is_packed else d.choice(peers))


@recipe("""ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd
    ReduceSum ReduceSumSquare""")
def reduce(d: Draw) -> None:
    shape = d.shape(0, 3)
    # Small enough that no product overflows and no logarithm of an integer is undefined.
    d.data(0, shape, 1 if "Log" in d.op else -1, 1 if d.op == "ReduceProd" else 3)
    if shape and d.chance(0.7):
        d.put(axes=d.axes(len(shape), 0 if d.index_of("axes") else 1))
    d.flags("keepdims", "noop_with_empty_axes")


@recipe("ArgMax ArgMin CumSum CumProd Hardmax LogCumSumExp LogSoftmax Softmax LpNormalization TopK")
def along_axis(d: Draw) -> None:
    shape = d.shape(1)
    axis = d.axis(len(shape))
    if d.op.startswith("Arg") or "k" in d.schema.attributes:
        shape[axis] = max(shape[axis], 1)
    d.data(0, shape)
    d.put(axis=axis, k=d.randint(1, max(shape[axis], 1)), K=[d.randint(0, shape[axis])])
    d.may(p=d.pick(1, 2))
    d.flags("keepdims", "select_last_index", "reverse", "exclusive", "largest")


@recipe("LayerNormalization RMSNormalization")
def layer_norm(d: Draw) -> None:
    shape = d.shape(1)
    axis = d.axis(len(shape))
    d.types["U"] = TensorProto.FLOAT
    d.data(0, shape)
    d.data(1, d.pick(shape[axis:], d.narrowed(shape[axis:])))
    d.may_data("B", shape[axis:])
    d.put(axis=axis)
    d.may(epsilon=0.5)


@recipe("BatchNormalization InstanceNormalization GroupNormalization")
def channel_norm(d: Draw) -> None:
    groups = d.randint(1, 3)
    channels = groups * d.randint(1, 3)
    d.data(0, [d.size(), channels, *d.shape(0 if d.op.startswith("Batch") else 1, 3)])
    is_per_group = d.op.startswith("Group") and d.opset < 21
    for index in range(1, len(d.schema.inputs)):
        d.data(index, [groups if is_per_group else channels], 0.25 if index == 4 else -3)
    d.put(num_groups=groups, epsilon=d.pick(0.01, 0.5))
    d.output_count = 1


@recipe("LRN")
def local_response(d: Draw) -> None:
    d.data(0, d.shape(4, 4))
    d.put(size=d.randint(1, 5))
    d.may(alpha=0.5, beta=0.5, bias=2.0)


@recipe("MeanVarianceNormalization")
def mean_variance(d: Draw) -> None:
    d.data(0, [4, *d.ints(3, 2, 3)])
    d.may(axes=d.pick([0, 1], [0, 3, 2], [0, 1, 2, 3]), epsilon=0.5)


@recipe("NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss")
def loss(d: Draw) -> None:
    batch, classes, rest = d.size(), d.randint(1, 5), d.shape(0, 2)
    d.data(0, [batch, classes, *rest])
    d.data(1, [batch, *rest], 0, classes - 1)
    d.may_data(2, [classes], 0.25)
    d.may(reduction=d.pick("none", "sum", "mean"), ignore_index=d.randint(-1, classes))


@recipe("Dropout")
def dropout(d: Draw) -> None:
    d.data(0, d.shape())
    d.may(ratio=0.5, training_mode=False)
    # Until then the mask of a test run was left open.
    d.output_count = d.output_count if d.opset >= 12 else 1


@recipe("QuantizeLinear DequantizeLinear")
def quantize(d: Draw) -> None:
    shape = d.shape(1)
    axis = d.axis(len(shape))
    layouts: list[list[int]] = [[], [shape[axis]], list(shape)]
    layout = d.randrange(1 + (d.opset >= 13) + (d.opset >= 21))
    if layout == 2:
        d.put(block_size=2)
        layouts[2][axis] = (shape[axis] + 1) // 2
    d.data(0, shape, -8, 8)
    d.data(1, layouts[layout], 1, 2)
    has_offset = d.is_integer(2) and d.dtype(2) != np.int32
    d.data(2, layouts[layout], 0, 1 if has_offset else 0)
    d.put(axis=axis)
    if d.op == "DequantizeLinear" and "T3" in d.types:
        d.put(output_dtype=d.types["T3"])


@recipe("DynamicQuantizeLinear")
def dynamic_quantize(d: Draw) -> None:
    # Eleven is prime to 255, so no element falls halfway between two steps.
    d.data(0, [2, *d.ints(d.randint(0, 2), 1, 5)], -1, 1.75)
    d.operand(0).flat[:2] = (-1, 1.75)
