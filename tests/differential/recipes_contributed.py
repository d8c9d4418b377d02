"""The rest of onnxruntime's operators: retired ones, twins of ONNX's, and those of single tools."""

from __future__ import annotations

import math

import numpy as np
from onnx import TensorProto

from draw import Draw, microsoft, recipe
from recipes_layers import conv, grid_sample, matmul, pool
from recipes_movement import gather_nd

SENTENCES = ("", "a", "small birds; sand, and waves", " é-ç  ab1_c ", "x\ny zz", "aaa,,b", "--")
PATTERNS = ("[a-zA-Z0-9_]+", r"\b\w\w+\b", "a|ab|[^ ]d", "^.|.$", r"\S+?", "a*", "é|ç+")
SEPARATORS = (" ", "[,;]", r"\s+", "a+", "-", "b|bi", "^a")


def _float32(d: Draw, *variables: str) -> None:
    """For operators that onnxruntime runs in float32 alone, and widens float16 for."""
    for variable in variables or ("T",):
        if d.types[variable] != TensorProto.FLOAT16:
            d.types[variable] = TensorProto.FLOAT


def _permutation(rank: int, to_last: bool) -> list[int]:
    return [0, *range(2, rank), 1] if to_last else [0, rank - 1, *range(1, rank - 1)]


def _move_channels_last(d: Draw, *inputs: int) -> None:
    for index in inputs:
        d.inputs[index] = np.ascontiguousarray(np.moveaxis(d.operand(index), 1, -1))


@recipe("Affine Scale ScaledTanh ParametricSoftplus ImageScaler")
def retired_arithmetic(d: Draw) -> None:
    _float32(d)
    shape = d.ints(4, 1, 3) if d.op == "ImageScaler" else d.shape()
    d.data(0, shape)
    d.put(alpha=d.pick(0.5, -2.0), beta=d.pick(0.25, -1.5), scale=d.pick(0.5, 3.0))
    if d.op == "ImageScaler":
        d.put(bias=[float(n) for n in d.ints(shape[1], -3, 3)])


@recipe("Crop")
def crop(d: Draw) -> None:
    _float32(d)
    d.data(0, [*d.ints(2, 1, 2), *d.ints(2, 5, 7)])
    d.put(border=d.ints(4, 0, 2))
    d.may(scale=d.ints(2, 1, 3))


@recipe("DynamicSlice")
def dynamic_slice(d: Draw) -> None:
    shape = d.shape(1)
    axes = d.axes(len(shape))
    d.data(0, shape)
    d.put(starts=d.ints(len(axes), -4, 2), ends=d.ints(len(axes), -2, 9))
    d.may(axes=axes)


@microsoft("SampleOp ExpandDims Unique")
def of_one_tensor(d: Draw) -> None:
    if not d.op.endswith("Dims"):
        _float32(d)
    shape = [d.randint(1, 20)] if d.op.endswith("Unique") else d.shape()
    d.data(0, shape)
    d.put(axis=d.randint(-len(shape) - 1, len(shape)))


microsoft("GatherND")(gather_nd)


@microsoft("GridSample")
def sample_grid(d: Draw) -> None:
    d.types["T1"] = TensorProto.FLOAT
    grid_sample(d)


@microsoft("Trilu")
def triangle(d: Draw) -> None:
    d.types["T"] = d.pick(TensorProto.FLOAT, TensorProto.DOUBLE, TensorProto.INT64)
    d.data(0, d.shape(2))
    d.may(k=d.randint(-6, 6))
    d.flags("upper")


@microsoft("Pad")
def pad(d: Draw) -> None:
    _float32(d)
    shape = d.ints(d.randint(1, 3), 3, 4)
    pads = d.ints(2 * len(shape), 0, 2)
    d.data(0, shape)
    d.put(pads=d.pick(pads, [pads]))
    d.may(mode=d.pick("constant", "reflect", "edge"), value=[1.5])


@microsoft("Range")
def count(d: Draw) -> None:
    d.put(start=d.randint(-3, 3), limit=[d.randint(-6, 9)])
    d.may(delta=d.pick(-2, 1, 3))


@microsoft("UnfoldTensor")
def unfold(d: Draw) -> None:
    d.types["T"] = d.pick(TensorProto.FLOAT, TensorProto.DOUBLE, TensorProto.INT32)
    shape = d.ints(d.randint(1, 4), 1, 6)
    d.data(0, shape)
    d.may(dim=d.randrange(-len(shape), len(shape)), step=d.randint(1, 3))
    d.put(size=d.randint(1, shape[d.attributes.get("dim", -1)]))
    d.needs_shapes = "dim" in d.attributes


@microsoft("MatMulInteger16")
def matmul_integer16(d: Draw) -> None:
    d.types["T1"] = d.types["T2"] = TensorProto.INT16
    matmul(d)
    for index in (0, 1):
        d.data(index, d.operand(index).shape, -9000, 9000)


@microsoft("TransposeMatMul CDist")
def transposed_product(d: Draw) -> None:
    if not d.op.endswith("CDist"):
        _float32(d)
    m, k, n = d.ints(3, 1, 9)
    d.flags("transA", "transB")
    d.data(0, [k, m] if d.attributes.get("transA") else [m, k])
    d.data(1, [n, k] if d.attributes.get("transB") or d.op.endswith("CDist") else [k, n])
    d.may(alpha=0.5, metric=d.pick("euclidean", "sqeuclidean"))
    d.needs_shapes = not d.op.endswith("CDist")


@microsoft("Inverse")
def inverse(d: Draw) -> None:
    size = d.randint(1, 5)
    # Far from singular, and in need of pivoting.
    strong = 4 * size * np.eye(size)[d.sample(range(size), size)]
    d.put(X=d.values(0, [*d.ints(d.randint(0, 2), 1, 3), size, size]) + strong)


@microsoft("DynamicTimeWarping")
def time_warping(d: Draw) -> None:
    d.data(0, [*d.pick([], [1]), *d.ints(2, 1, 9)])


@microsoft("CropAndResize")
def crop_and_resize(d: Draw) -> None:
    d.types["T1"] = TensorProto.FLOAT
    boxes = d.randint(1, 4)
    d.data(0, [2, *d.ints(3, 1, 6)])
    d.data("rois", [boxes, 4], -0.25, 1.25)
    d.put(batch_indices=d.ints(boxes, 0, 1), crop_size=[d.pick(1, 2, 3, 5) for _ in range(2)])
    d.may(mode=d.pick("bilinear", "nearest"), extrapolation_value=7.5)


@microsoft("MurmurHash3")
def murmur_hash(d: Draw) -> None:
    d.data(0, d.ints(d.randint(1, 2), 1, 4))
    d.flags("positive")
    d.may(seed=d.pick(1, 42, 2**32 - 1))


@microsoft("Tokenizer")
def tokenizer(d: Draw) -> None:
    shape = d.ints(d.randint(1, 2), 1, 3)
    d.put(X=np.reshape(d.choices(SENTENCES, k=math.prod(shape)), shape))
    d.put(mark=d.pick(0, 1), pad_value=d.pick("", "#"))
    by_character = d.chance(0.15)
    if d.chance():
        d.put(tokenexp="." if by_character else d.choice(PATTERNS))
    else:
        d.put(separators=[""] if by_character else d.sample(SEPARATORS, 2))
    d.put(mincharnum=1 if by_character else d.randint(1, 3))


@microsoft("ConvTransposeWithDynamicPads")
def conv_transpose(d: Draw) -> None:
    _float32(d)
    rank, group = d.randint(1, 2), d.randint(1, 2)
    kernel, strides = d.ints(rank, 2, 3), d.ints(rank, 1, 2)
    d.data(0, [2, 2 * group, *d.ints(rank, 3, 4)])
    d.data(1, [2 * group, 3, *kernel])
    d.put(Pads=d.ints(2 * rank, 0, 1), group=group, strides=strides, kernel_shape=kernel)
    d.may(dilations=d.ints(rank, 1, 2), output_padding=list(map(d.randrange, strides)))
    d.may(auto_pad=d.pick("NOTSET", "SAME_UPPER"))
    d.may_data("B", [3 * group])


@microsoft("NhwcMaxPool")
def channels_last_pool(d: Draw) -> None:
    pool(d)
    _move_channels_last(d, 0)


@microsoft("QLinearConv")
def channels_last_bytes(d: Draw) -> None:
    d.types["T3"] = d.types["T1"]
    if d.types["T1"] == TensorProto.INT8:
        d.types["T2"] = TensorProto.INT8
    conv(d)
    d.flags("channels_last")
    if d.attributes.get("channels_last"):
        _move_channels_last(d, 0)


# onnxruntime runs the operators from here on only on a GPU, or on ARM.


@microsoft("NhwcConv NhwcFusedConv")
def channels_last_conv(d: Draw) -> None:
    _float32(d)
    conv(d)
    is_fused, rank = "Fused" in d.op, d.operand(0).ndim
    window = ", ".join(f"{name} = {value!r}" for name, value in d.attributes.items())
    first, last = (_permutation(rank, to_last) for to_last in (False, True))
    bias = ", x2" if 2 in d.inputs else ""
    _move_channels_last(d, *([0] if is_fused else [0, 1]))
    d.definition = f"""
        x = Transpose<perm = {first}>(x0)
        w = Transpose<perm = {list(range(rank)) if is_fused else first}>(x1)
        product = Conv<{window.replace("'", '"')}>(x, w{bias})
        y = Transpose<perm = {last}>(product)"""
    if is_fused and d.attributes.get("auto_pad", "").startswith("SAME"):
        places = -(-np.array(d.operand(0).shape[1:-1]) // d.attributes.get("strides", 1))
        d.data("Z", [len(d.operand(0)), *places, len(d.operand(1))])
    d.definition += " sum = Add(y, x3)" if 3 in d.inputs else " sum = Identity(y)"
    d.put(activation="LeakyRelu", activation_params=[0.25])
    d.definition += f" y0 = LeakyRelu<alpha = {0.25 if is_fused else 1.0}>(sum)"


@microsoft("BiasAdd BiasSplitGelu GemmFastGelu")
def feed_forward(d: Draw) -> None:
    shape = [*d.ints(2, 1, 3), 2 * d.randint(1, 5)]
    d.data(0, shape)
    d.data("W", [shape[-1]] * 2)
    d.data("bias", shape[-1:])
    d.data("skip", shape)
    d.definition = {
        "BiasAdd": "sum = Add(x0, x1) y0 = Add(sum, x2)",
        "BiasSplitGelu": """sum = Add(x0, x1) left, right = Split<axis = 2, num_outputs = 2>(sum)
            gate = Gelu(right) y0 = Mul(left, gate)""",
        "GemmFastGelu": """product = MatMul(x0, x1) sum = Add(product, x2)
            y0 = Gelu<approximate = "tanh">(sum)""",
    }[d.schema.name]


@microsoft("GroupNorm SkipGroupNorm")
def group_norm(d: Draw) -> None:
    images, groups, pixels = d.randint(1, 2), d.randint(1, 3), d.ints(2, 2, 4)
    channels = groups * d.randint(1, 3)
    d.put(groups=groups, activation=d.pick(0, 1), epsilon=0.125)
    d.flags("channels_last")
    is_last = d.attributes.get("channels_last", 1)

    def image(sizes: list[int]) -> list[int]:
        return [images, *sizes, channels] if is_last else [images, channels, *sizes]

    skip_pixels = d.pick(pixels, [1, 1], [])
    d.data(0, image(pixels))
    d.data("gamma", [channels])
    d.data("beta", [channels])
    d.data("skip", image(skip_pixels))
    d.may_data("bias", [channels])
    text = "sum0 = Identity(x0)"
    addends = {3: image(skip_pixels or [1, 1]), 4: [channels] if is_last else [channels, 1, 1]}
    addends = {index: sizes for index, sizes in addends.items() if index in d.inputs}
    for n, (index, sizes) in enumerate(addends.items()):
        text += f"""
            sizes{n} = Constant<value_ints = {sizes}>() addend{n} = Reshape(x{index}, sizes{n})
            sum{n + 1} = Add(sum{n}, addend{n})"""
    first, last = (_permutation(4, to) if is_last else [0, 1, 2, 3] for to in (False, True))
    d.definition = f"""{text}
        y1 = Identity(sum{len(addends)}) x = Transpose<perm = {first}>(y1)
        gamma = CastLike(x1, x0) beta = CastLike(x2, x0)
        normal = GroupNormalization<num_groups = {groups}, epsilon = 0.125>(x, gamma, beta)
        y = Transpose<perm = {last}>(normal) gate = Sigmoid(y)
        y0 = {"Mul(y, gate)" if d.attributes["activation"] else "Identity(y)"}"""
