"""Products, windows, resampling, recurrence, attention and signals."""

from __future__ import annotations

import math

import numpy as np
from onnx import TensorProto

from draw import Draw, recipe


def _quantized(d: Draw, *operands: str) -> None:
    for name in operands:
        d.put(**{f"{name}_scale": d.pick(0.5, 1.0) if name != "y" else 0.75})
        d.data(f"{name}_zero_point", [], 0, 3)


@recipe("MatMul MatMulInteger QLinearMatMul")
def matmul(d: Draw) -> None:
    batch, (m, k, n) = d.shape(0, 2), d.shape(3, 3)
    d.data(0, [k] if d.chance(0.15) else [*d.narrowed(batch), m, k])
    d.data(3 if d.op[0] == "Q" else 1, [k] if d.chance(0.15) else [*d.narrowed(batch), k, n])
    _quantized(d, "a", "b", "y")


@recipe("Gemm")
def gemm(d: Draw) -> None:
    m, k, n = d.shape(3, 3)
    d.flags("transA", "transB")
    rows = d.pick([m], [], [*d.shape(1, 2), m]) if d.opset >= 29 else [m]
    d.data(0, [*rows[:-1], k, *rows[-1:]] if d.attributes.get("transA") else [*rows, k])
    d.data(1, [n, k] if d.attributes.get("transB") else [k, n])
    (d.data if d.opset < 11 else d.may_data)(2, d.narrowed([*rows, n]))
    d.may(alpha=2.0 if d.is_integer() else 0.5, beta=d.pick(0.0, 2.0))


@recipe("GroupedMatMul")
def grouped_matmul(d: Draw) -> None:
    (m, k, n, selections), groups = d.shape(4, 4), d.randint(1, 4)
    d.flags("transB")
    d.data(0, [m, k])
    d.data(1, [groups, n, k] if d.attributes.get("transB") else [groups, k, n])
    d.data(2, [m, selections], 0, groups - 1)
    d.may_data(3, [groups, n])


@recipe("Einsum")
def einsum(d: Draw) -> None:
    sizes = {letter: d.size() for letter in "ijkl"}
    terms = ["".join(d.choices("ijkl", k=d.randint(1, 3))) for _ in range(d.randint(1, 3))]
    batch, dots = (d.shape(0, 2), "...") if d.chance(0.4) else ([], "")

    def with_dots(letters: str, place: int) -> str:
        return letters[:place] + dots + letters[place:]

    letters = sorted(set("".join(terms)))
    for index, term in enumerate(terms):
        place, shape = d.randint(0, len(term)), [sizes[letter] for letter in term]
        shape[place:place] = d.pick(batch, d.narrowed(batch))
        d.data(index, shape, -1, 1)
        terms[index] = with_dots(term, place)
    result = "".join(d.sample(letters, d.randint(0, len(letters))))
    result = "->" + with_dots(result, d.randint(0, len(result)))
    d.put(equation=",".join(terms) + d.pick(result, ""))


@recipe("Det")
def determinant(d: Draw) -> None:
    size = d.randint(1, 4)
    d.data(0, [*d.shape(0, 2), size, size], -1, 1)
    d.put(X=d.operand(0) + 4 * np.eye(size))


def window(d: Draw, has_auto_pad: bool = True) -> tuple[list[int], list[int]]:
    """Sets a window's attributes, and returns its size and that of an image that it fits."""
    rank = d.pick(1, 2, 2, 3)
    kernel = d.ints(rank, 1, 3)
    d.may(strides=d.ints(rank, 1, 3))
    if has_auto_pad and d.chance(0.3):
        d.put(auto_pad=d.pick("SAME_UPPER", "SAME_LOWER", "VALID"))
    else:
        d.may(pads=[d.randrange(size) for size in kernel * 2], dilations=d.ints(rank, 1, 2))
        d.flags("ceil_mode")
    dilations = d.attributes.get("dilations", [1] * rank)
    return kernel, [(k - 1) * gap + d.randint(1, 4) for k, gap in zip(kernel, dilations)]


@recipe("Conv ConvInteger QLinearConv ConvTranspose")
def conv(d: Draw) -> None:
    kernel, image = window(d)
    group, inputs, outputs = d.pick(1, 1, 2, 3), d.pick(1, 2, 5), d.pick(1, 2, 5)
    d.data(0, [min(d.size(), 2), group * inputs, *image])
    if d.op == "ConvTranspose":
        d.data(1, [group * inputs, outputs, *kernel])
        if "auto_pad" not in d.attributes:
            d.may(
                output_padding=list(map(d.randrange, d.attributes.get("strides", [1] * len(image))))
            )
    else:
        d.data(3 if d.schema.name[0] == "Q" else 1, [group * outputs, inputs, *kernel])
    d.may_data("B", [group * outputs])
    d.put(group=group)
    d.may(kernel_shape=kernel)
    _quantized(d, "x", "w", "y")


@recipe("AveragePool MaxPool LpPool GlobalAveragePool GlobalMaxPool GlobalLpPool")
def pool(d: Draw) -> None:
    kernel, image = window(d)
    # A window may overhang its input by less than a stride.
    if d.chance(0.3) and not {"auto_pad", "dilations"} & set(d.attributes):
        image[0] = max(kernel[0] - d.attributes.get("strides", [1])[0] + 1, 1)
    d.data(0, [min(d.size(), 2), d.pick(1, 2, 5), *image])
    d.put(kernel_shape=kernel)
    d.may(p=d.randint(1, 3))
    d.flags("count_include_pad", "storage_order")


@recipe("MaxUnpool")
def unpool(d: Draw) -> None:
    shape = d.ints(4, 1, 3)
    d.data(0, shape)
    count = math.prod(shape)
    d.put(I=np.reshape(d.sample(range(4 * count), count), shape))
    d.put(kernel_shape=[2, 2], strides=[2, 2])
    d.may(output_shape=[*shape[:2], *(2 * size + d.randint(0, 1) for size in shape[2:])])


def _positions(d: Draw, kernel: list[int], image: list[int]) -> list[int]:
    rank = len(image)
    strides, gaps = (np.array(d.attributes.get(n, [1] * rank)) for n in ("strides", "dilations"))
    pads = np.reshape(d.attributes.get("pads", [0] * 2 * rank), (2, rank)).sum(0)
    return [int(n) for n in (image + pads - (np.array(kernel) - 1) * gaps - 1) // strides + 1]


@recipe("Col2Im")
def col2im(d: Draw) -> None:
    kernel, image = window(d, has_auto_pad=False)
    # The schema allows strings, but they have no sum.
    if d.dtype().kind == "O":
        d.types["T"] = TensorProto.FLOAT
    d.data(0, [2, d.randint(1, 2) * math.prod(kernel), math.prod(_positions(d, kernel, image))])
    d.put(image_shape=image, block_shape=kernel)


@recipe("DeformConv")
def deform_conv(d: Draw) -> None:
    kernel, image = d.ints(2, 1, 2), d.ints(2, 2, 4)
    d.may(strides=d.ints(2, 1, 2), pads=d.ints(4, 0, 1))
    group, offset_group, places = d.randint(1, 2), d.randint(1, 2), _positions(d, kernel, image)
    d.data(0, [1, 2, *image])
    d.data(1, [2, 2 // group, *kernel])
    d.data(2, [1, offset_group * math.prod(kernel) * 2, *places], -1, 1)
    d.may_data(3, [2])
    d.may_data(4, [1, offset_group * math.prod(kernel), *places], 0, 1)
    d.put(group=group, offset_group=offset_group, kernel_shape=kernel)


@recipe("CausalConvWithState")
def causal_conv(d: Draw) -> None:
    batch, channels, length, kernel = d.ints(4, 1, 4)
    d.data(0, [batch, channels, length])
    d.data(1, [channels, 1, kernel])
    d.may_data(2, [channels])
    d.may_data(3, [batch, channels, kernel - 1])
    d.may(activation=d.pick("none", "silu"))
    d.needs_shapes = True


@recipe("Resize Upsample")
def resize(d: Draw) -> None:
    image = d.ints(2, 2, 5)
    d.data(0, [1, 2, *image], 0, 20)
    # Powers of two keep a position that is exactly halfway from depending on rounding.
    scales = [1.0, 1.0, *(d.pick(1.0, 2.0, 4.0, 0.5 if d.op == "Resize" else 2.0) for _ in image)]
    is_float = "float" in d.dtype().name
    mode = d.choice(("nearest", "linear", "cubic")[: 2 + (d.opset >= 11) if is_float else 1])
    if mode != "nearest" and d.chance():
        scales[d.pick(2, 3)] = d.pick(1.25, 1.5)
    d.put(mode=mode, scales=scales)
    if d.opset < 11:
        return
    if d.chance():
        d.put(scales=[], sizes=[1, 2, *(int(n * s) for n, s in zip(image, scales[2:]))])
        if mode != "nearest":
            d.put(sizes=[1, 2, *d.ints(2, 2, 9)])
        if d.opset >= 13:
            del d.inputs[2]
    if d.opset < 13:
        d.put(roi=[])
    modes = ("half_pixel", "asymmetric", "align_corners", "pytorch_half_pixel")
    d.may(coordinate_transformation_mode=d.choice(modes))
    if mode == "nearest":
        d.may(nearest_mode=d.pick("round_prefer_floor", "round_prefer_ceil", "floor", "ceil"))
    else:
        d.flags("antialias", *(["exclude_outside"] if mode == "cubic" else []))
        d.may(cubic_coeff_a=-0.5)


@recipe("GridSample")
def grid_sample(d: Draw) -> None:
    rank = d.randint(2, 3) if d.opset >= 20 else 2
    d.data(0, [1, 2, *d.ints(rank, 2, 4)])
    d.data(1, [1, *d.ints(rank, 1, 3), rank], -1.5, 1.5)
    smooth = ["linear", "cubic"] if d.opset >= 20 else ["bilinear", "bicubic"]
    is_float = "float" in d.dtype().name
    d.put(mode=d.choice(["nearest", *(smooth[: 4 - rank] if is_float else [])]))
    d.may(padding_mode=d.pick("zeros", "border", "reflection"))
    d.flags("align_corners")


@recipe("AffineGrid")
def affine_grid(d: Draw) -> None:
    rank = d.randint(2, 3)
    d.data(0, [2, rank, rank + 1])
    d.put(size=[2, 1, *d.ints(rank, 2, 4)])
    d.flags("align_corners")


@recipe("RoiAlign MaxRoiPool")
def regions(d: Draw) -> None:
    d.data(0, [2, 2, 6, 7])
    count = d.randint(1, 3)
    boxes = [[*d.ints(2, 0, 2), *d.ints(2, 3, 5)] for _ in range(count)]
    d.put(rois=boxes if d.op == "RoiAlign" else [[d.pick(0, 1), *box] for box in boxes])
    d.put(batch_indices=d.ints(count, 0, 1), pooled_shape=d.ints(2, 1, 2))
    d.may(output_height=2, output_width=3, sampling_ratio=d.randint(0, 2), spatial_scale=0.5)
    d.may(mode=d.pick("avg", "max"), coordinate_transformation_mode="output_half_pixel")


@recipe("NonMaxSuppression")
def suppression(d: Draw) -> None:
    batch, classes, count = d.ints(3, 1, 4)
    d.data(0, [batch, count, 4], 0.25, 3)
    total = batch * classes * count
    d.put(scores=np.reshape(d.sample(range(total), total), [batch, classes, count]) / total)
    d.put(max_output_boxes_per_class=[d.randint(0, 4)])
    d.may(iou_threshold=[0.213], score_threshold=[0.313])
    d.flags("center_point_box")


@recipe("RNN GRU LSTM")
def recurrent(d: Draw) -> None:
    steps, batch, width, hidden = d.ints(4, 1, 5)
    direction = d.pick("forward", "reverse", "bidirectional")
    ways, rows = 1 + (direction == "bidirectional"), {"RNN": 1, "GRU": 3}.get(d.op, 4) * hidden
    d.data(0, [steps, batch, width], -1, 1)
    d.data(1, [ways, rows, width], -1, 1)
    d.data(2, [ways, rows, hidden], -0.5, 0.5)
    d.may_data(3, [ways, 2 * rows], -1, 1)
    d.may_data(4, [batch], 1, steps)
    for name in ("initial_h", "initial_c"):
        d.may_data(name, [ways, batch, hidden], -1, 1)
    d.may_data("P", [ways, 3 * hidden], -1, 1)
    d.put(hidden_size=hidden, direction=direction)
    d.flags("linear_before_reset")
    d.output_count = max(d.output_count, 1)


@recipe("Attention")
def attention(d: Draw) -> None:
    batch, kv_heads, sharing, queries, keys, width, value_width = d.ints(7, 1, 3)
    heads, past, is_flat = kv_heads * sharing, d.pick(0, 2), d.chance()
    d.types["T2"] = d.types["T1"]
    d.types["U"] = d.pick(9, d.types["T1"])
    sizes = ((heads, queries, width), (kv_heads, keys, width), (kv_heads, keys, value_width))
    for index, (h, rows, w) in enumerate(sizes):
        d.data(index, [batch, rows, h * w] if is_flat else [batch, h, rows, w], -1, 1)
    if is_flat:
        d.put(q_num_heads=heads, kv_num_heads=kv_heads)
    if d.chance():
        d.data(3, [queries, past + keys])
        if d.operand(3).dtype != bool:
            d.operand(3)[d.operand(3) < -1] = -np.inf
    if past:
        d.data(4, [batch, kv_heads, past, width], -1, 1)
        d.data(5, [batch, kv_heads, past, value_width], -1, 1)
    else:
        d.may_data("nonpad_kv_seqlen", [batch], 0, keys)
    d.may(scale=0.25, softcap=2.0, left_window_size=d.randint(-1, 2))
    d.flags("is_causal")
    if not d.attributes.get("is_causal"):
        d.may(right_window_size=d.randint(-1, 2))
    d.output_count = d.pick(3, 4) if past else 1
    d.may(qk_matmul_output_mode=d.randint(0, 3))


@recipe("LinearAttention")
def linear_attention(d: Draw) -> None:
    batch, steps, heads, width = d.ints(4, 1, 3)
    rule = d.pick("linear", "gated", "delta", "gated_delta")
    for index in range(3):
        d.data(index, [batch, steps, heads * width], -0.5, 0.5)
    d.may_data(3, [batch, heads, width, width], -1, 1)
    if "gated" in rule:
        d.data(4, [batch, steps, d.pick(heads, heads * width)], -1, 0)
    if "delta" in rule:
        d.data(5, [batch, steps, d.pick(heads, 1)], 0, 1)
    d.put(q_num_heads=heads, kv_num_heads=heads, update_rule=rule)


@recipe("RotaryEmbedding")
def rotary(d: Draw) -> None:
    batch, heads, steps, half = d.ints(4, 1, 3)
    turned, has_positions = d.randint(1, half), d.chance()
    d.data(0, d.pick([batch, heads, steps, 2 * half], [batch, steps, heads * 2 * half]))
    for index in (1, 2):
        d.data(index, [5, turned] if has_positions else [batch, steps, turned], -1, 1)
    if has_positions:
        d.data(3, [batch, steps], 0, 4)
    d.put(rotary_embedding_dim=2 * turned)
    (d.put if d.operand(0).ndim == 3 else d.may)(num_heads=heads)
    d.flags("interleaved")
    d.needs_shapes = d.operand(0).ndim == 4 and "num_heads" in d.attributes


@recipe("DFT")
def fourier(d: Draw) -> None:
    shape, parts = d.ints(d.randint(2, 3), 1, 9), d.randint(1, 2)
    d.data(0, [*shape, parts])
    d.put(axis=d.randrange(1, len(shape)))
    d.may(dft_length=d.randint(1, 12))
    d.flags("onesided" if parts == 1 and d.chance() else "inverse")


@recipe("STFT")
def short_time_fourier(d: Draw) -> None:
    length = d.randint(2, 8)
    d.data(0, [d.randint(1, 2), length + d.randint(0, 9), 1])
    d.put(frame_step=d.randint(1, 4), frame_length=length)
    d.may_data(2, [length], 0, 1)
    d.flags("onesided")


@recipe("BlackmanWindow HammingWindow HannWindow MelWeightMatrix")
def windows(d: Draw) -> None:
    d.put(size=d.randint(2, 9), num_mel_bins=d.randint(1, 5), dft_length=d.pick(16, 64))
    d.put(sample_rate=8000, lower_edge_hertz=d.pick(0, 96), upper_edge_hertz=d.pick(2048, 3584))
    d.put(output_datatype=d.types["T3" if d.op.startswith("Mel") else "T2"])
    d.flags("periodic")
    d.may(alpha=0.75, beta=0.25)


@recipe("Bernoulli Multinomial RandomNormal RandomNormalLike RandomUniform RandomUniformLike")
def certain_draws(d: Draw) -> None:
    """Generators differ, so each distribution here has only one outcome."""
    d.put(dtype=d.types.get("T2", d.types.get("T")), mean=2.0, scale=0.0, low=2.0, high=2.0)
    if d.op == "Multinomial":
        d.put(input=[[-999, 0, -999], [0, -999, -999]], sample_size=d.randint(1, 4))
    else:
        shape = d.shape(1)
        d.put(
            shape=shape,
            input=np.full(
                shape, "a" if "T1" in d.types and d.dtype().kind == "O" else d.pick(0, 1)
            ),
        )
