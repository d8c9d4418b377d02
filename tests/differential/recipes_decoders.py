"""onnxruntime's attention, and the other layers of decoders."""

from __future__ import annotations

import numpy as np
from onnx import TensorProto

from draw import Draw, microsoft
from recipes_quantized import field_bytes


def _mask_and_bias(d: Draw, mask: str, sizes: list[int], vectors: tuple[int, ...]) -> None:
    """`sizes` are those of the scores, and `vectors` the lengths that a mask of rank 1 may have."""
    batch, heads, steps, keys = sizes
    if d.chance(0.3):
        d.data(mask, [d.choice(vectors)], 0, 0)
        d.operand(mask)[:batch] = d.ints(batch, min(2, keys), keys)
        d.operand(mask)[batch : 2 * batch] = d.ints(batch, 0, keys > 1)[
            : d.operand(mask).size - batch
        ]
    elif d.chance():
        d.data(mask, d.pick([batch, keys], [batch, steps, keys]), 0, 1)
    d.may_data("attention_bias", [d.pick(1, batch), d.pick(1, heads), steps, keys])
    # The default fill leaves a row that is all masked with scores of three digits.
    d.put(mask_filter_value=d.pick(-4.0, -30.0), num_heads=heads)
    d.may(scale=0.25)
    d.flags("unidirectional")


def _projected_attention(d: Draw, has_own_sizes: bool) -> None:
    batch, heads, steps, width, size, value_size = d.ints(6, 1, 4)
    past = 0 if has_own_sizes else d.pick(0, 1, 3)
    sizes = [heads * size, heads * size, heads * (value_size if has_own_sizes else size)]
    d.data(0, [batch, steps, width], -1, 1)
    d.data(1, [width, sum(sizes)], -1, 1)
    d.data(2, [sum(sizes)], -1, 1)
    if has_own_sizes:
        d.put(qkv_hidden_sizes=sizes)
    if past:
        d.data("past", [2, batch, heads, past, size], -1, 1)
    d.output_count = 2 if past else 1
    vectors = (batch, 2 * batch, 3 * batch + 2)
    _mask_and_bias(d, "mask_index", [batch, heads, steps, past + steps], vectors)


@microsoft(
    "Attention",
    do_rotary=1,
    rotary_embedding_dim=32,
    past_present_share_buffer=1,
    past_sequence_length=0,
)
def attention(d: Draw) -> None:
    _projected_attention(d, d.chance(0.3))


@microsoft("QAttention", do_rotary=1, past_present_share_buffer=1)
def quantized_attention(d: Draw) -> None:
    if d.chance(0.9):
        d.types["T1"] = TensorProto.UINT8
    _projected_attention(d, False)
    channels = d.pick([], [d.operand(2).size])
    d.data("input_scale", [], 0.25, 1)
    d.data("weight_scale", channels, 0.25, 1)
    d.may_data("input_zero_point", [], 0, 1)
    d.may_data("weight_zero_point", channels, 0, 1)


@microsoft("MultiHeadAttention", cache_indirection=[[[0]]], qk=None)
def multi_head(d: Draw) -> None:
    batch, heads, steps, size = d.ints(4, 1, 4)
    keys, past = d.pick(steps, d.randint(1, 5)), d.pick(0, 0, 1, 3)
    value_size, is_split = size if past else d.randint(1, 4), d.chance(0.3)
    d.data("query", [batch, steps, heads * size], -1, 1)
    for name, width in (("key", size), ("value", value_size)):
        d.data(name, [batch, heads, keys, width] if is_split else [batch, keys, heads * width])
    d.may_data("bias", [heads * (2 * size + value_size)], -1, 1)
    rows = past
    if past and keys == steps == 1 and not is_split:
        d.put(past_sequence_length=[past])
        rows += d.randint(1, 3)
        filled = np.arange(rows)[:, None] <= past
        d.specified = dict.fromkeys((1, 2), np.broadcast_to(filled, [batch, heads, rows, size]))
    for name in ("past_key", "past_value") if past else ():
        d.data(name, [batch, heads, rows, size], -1, 1)
    d.output_count = 3 if past else 1
    sizes = [batch, heads, steps, past + keys]
    _mask_and_bias(d, "key_padding_mask", sizes, (batch, 3 * batch + 2))


@microsoft("DecoderMaskedMultiHeadAttention", beam_width=[1], cache_indirection=[[[0]]], qk=None)
def decoder_step(d: Draw) -> None:
    batch, heads, size, keys = d.ints(4, 1, 4)
    d.data("query", [batch, 1, heads * size], -1, 1)
    d.put(num_heads=heads, output_qk=0, mask_filter_value=-30.0)
    d.may(scale=0.25)
    d.may_data("bias", [3 * heads * size], -1, 1)
    is_cross = d.chance(0.3)
    d.output_count = 1 if is_cross else 3
    for name in ("key", "value"):
        d.data(name, [batch, heads, keys, size] if is_cross else [batch, 1, heads * size], -1, 1)
    if not is_cross:
        rows = keys + d.randint(0, 2)
        d.put(past_present_share_buffer=1, past_sequence_length=[keys - 1])
        for name in ("past_key", "past_value"):
            d.data(name, [batch, heads, rows, size], -1, 1)
        filled = np.arange(rows)[:, None] < keys
        d.specified = dict.fromkeys((1, 2), np.broadcast_to(filled, [batch, heads, rows, size]))
    d.may_data("mask_index", [batch, keys], 0, 1)
    d.may_data("attention_bias", [d.pick(1, batch), d.pick(1, heads), 1, keys])


def _resident(length: int, capacity: int, window: int) -> int:
    """Returns how many rows a sliding cache holds after `length` tokens."""
    return (
        length if length <= capacity else window + (length - capacity - 1) % (capacity - window + 1)
    )


def _cache(d: Draw, shape: list[int]) -> None:
    """Draws a past, which may be quantised."""
    bits, high = d.pick(0, 0, 0, 4, 8), 1
    d.types["T_CACHE"] = {0: d.types["T"], 4: TensorProto.UINT8, 8: TensorProto.INT8}[bits]
    if bits:
        kind, high = d.pick("PER_TENSOR", "PER_CHANNEL"), 255 if bits == 4 else 9
        d.put(k_quant_type=kind, v_quant_type=kind, kv_cache_bit_width=bits)
        for name in ("k_scale", "v_scale"):
            d.data(name, [1] if kind == "PER_TENSOR" else [1, shape[1], 1, shape[3]], 1, 2)
            # No quarter lies halfway between two levels.
            d.put(**{name: d.operand(name) * np.pi / 32})
    for name in ("past_key", "past_value"):
        d.data(name, [*shape[:3], shape[3] // 2 if bits == 4 else shape[3]], -min(high, 9), high)


@microsoft("GroupQueryAttention", qk_output=1, output_qk=None)
def group_query(d: Draw) -> None:
    kv_heads, sharing, size = d.randint(1, 2), d.randint(1, 2), d.pick(16, 32)
    heads, steps, past = kv_heads * sharing, d.pick(1, 1, 2, 5, 30), d.pick(0, 1, 4, 40)
    form = d.pick("growing", "growing", "fixed", "sliding", "shared", "none")
    is_padded = form in ("fixed", "sliding") and d.chance(0.3)
    past = 0 if form == "none" else past
    batch = 1 if steps > 1 and past and not is_padded else d.randint(1, 3)
    total, window = past + steps, d.randint(1, 12)
    # The first entry is the longest. Only a prompt has entries that are shorter than the query.
    lengths = [total, *d.ints(batch - 1, 1 if not past and form != "sliding" else steps, total)]
    lengths = [total] * batch if form == "shared" else lengths
    rows = {"growing": past, "shared": total, "sliding": window + d.randint(0, 5)}.get(
        form, total + steps
    )

    widths = [heads * size, kv_heads * size, kv_heads * size]
    if form != "shared" and d.chance(0.3):
        d.data("query", [batch, steps, sum(widths)], -1, 1)
    else:
        for index, width in enumerate(widths):
            d.data(index, [batch, 0 if index and form == "shared" else steps, width], -1, 1)
    d.types["T_CACHE"] = d.types["T"]
    if form != "none":
        _cache(d, [batch, kv_heads, rows, size])
    d.put(num_heads=heads, kv_num_heads=kv_heads, total_sequence_length=total)
    d.put(seqlens_k=np.array(lengths) - 1)
    d.output_count = 3

    if form == "sliding" or d.chance(0.3):
        d.put(local_window_size=window, sliding_window_cache=int(form == "sliding"))
    elif not is_padded:
        d.flags("causal")
    d.may(scale=0.5, softcap=1.5, smooth_softmax=1)
    d.may_data("head_sink", [heads])
    if d.chance(0.3):
        d.data("attention_bias", [d.pick(1, batch), d.pick(1, heads), steps, total])
        d.operand("attention_bias")[..., : d.pick(0, 0, 2)] = -np.inf
    # A rotated key may round to either of two levels.
    if "k_quant_type" not in d.attributes and d.chance():
        d.put(do_rotary=1)
        d.flags("rotary_interleaved")
        for name in ("cos_cache", "sin_cache"):
            d.data(name, [total + 2 * steps, 8], -1, 1)
        d.may_data("position_ids", [batch, steps], 0, total)
    if d.chance(0.1):
        for name in ("q_norm_weight", "k_norm_weight"):
            d.data(name, [size], -1, 1)
        d.may(qk_norm_epsilon=0.25, q_norm_epsilon=0.5, k_norm_epsilon=0.125)

    counts = [min(steps, length) for length in lengths]
    if is_padded:
        d.put(query_seqlens=(counts := [d.randint(1, count) for count in counts]))
    if min(counts) < steps:
        is_token = np.arange(steps)[:, None] < np.reshape(counts, [-1, 1, 1])
        d.specified[0] = np.broadcast_to(is_token, [batch, steps, widths[0]])
    if is_padded or form == "sliding":
        held = [_resident(n, rows, window) if form == "sliding" else n for n in lengths]
        is_held = np.arange(rows)[:, None] < np.reshape(held, [-1, 1, 1, 1])
        d.specified |= dict.fromkeys((1, 2), np.broadcast_to(is_held, d.operand(3).shape))


def _rotated(d: Draw) -> tuple[int, int, int]:
    """Draws all but the positions, and returns the batch, the steps and the number of angles."""
    batch, heads, steps, half = d.ints(4, 1, 4)
    angles = d.pick(half, d.randint(1, half))
    d.data(0, d.pick([batch, heads, steps, 2 * half], [batch, steps, heads * 2 * half]))
    is_plain = d.op.endswith(".RotaryEmbedding")
    width = d.pick(angles, half) if is_plain else angles
    for name in ("cos_cache", "sin_cache"):
        d.data(name, [9, width], -1, 1)
    if angles < half or not is_plain or d.chance():
        d.put(num_heads=heads, rotary_embedding_dim=2 * angles if angles < half else 0)
    d.flags("interleaved", "is_packed_batching")
    return batch, steps, angles


@microsoft("RotaryEmbedding", scale=2.0)
def rotary(d: Draw) -> None:
    batch, steps, _ = _rotated(d)
    d.data("position_ids", d.pick([batch, steps], [1]), 0, 4)


@microsoft("MRotaryEmbedding")
def multimodal_rotary(d: Draw) -> None:
    batch, steps, angles = _rotated(d)
    d.data("position_ids", [3, batch, steps], 0, 8)
    first, second = sorted(d.ints(2, 0, angles))
    d.put(mrope_section=[first, second - first, angles - second])
    d.flags("mrope_layout")
    d.may(scale=0.5)


@microsoft("LinearAttention", state_window=2)
def linear_attention(d: Draw) -> None:
    batch, steps, size = d.ints(3, 1, 4)
    value_size, heads = d.pick(1, 3, 16, 21), d.pick(1, 2, 4)
    queries, keys = (
        d.pick(1, heads, 2 * heads, max(heads // 2, 1)),
        d.pick(heads, max(heads // 2, 1)),
    )
    rule = d.pick("linear", "gated", "delta", "gated_delta")
    d.types["S"] = d.types["T"]
    for index, width in enumerate((queries * size, keys * size, heads * value_size)):
        d.data(index, [batch, steps, width], -0.5, 0.5)
    d.may_data("past_state", [batch, heads, size, value_size], -1, 1)
    if "gated" in rule:
        d.data("decay", [batch, steps, d.pick(heads, heads * size)], -1, 0)
    if "delta" in rule:
        d.data("beta", [batch, steps, d.pick(heads, 1)], 0, 1)
    d.put(q_num_heads=queries, kv_num_heads=heads, update_rule=rule)
    d.may(scale=0.5, chunk_size=2)


@microsoft(
    "CausalConvWithState",
    ndim=2,
    state_window=2,
    state_length=9,
    state_channels_last=1,
    state_update_capacity=1,
    state_update=None,
    input_channels=1,
    input_channel_offset=1,
)
def causal_conv(d: Draw) -> None:
    batch, steps, taps, gap = d.ints(4, 1, 4)
    d.put(dilation=gap)
    d.flags("channels_last")
    is_last = d.attributes.get("channels_last")
    channels = d.ints(d.randint(1, 2) if is_last else 1, 1, 5)
    for name, length in (("input", steps), ("past_state", (taps - 1) * gap)):
        if name == "input" or d.chance():
            d.data(name, [batch, length, *channels] if is_last else [batch, *channels, length])
    d.data("weight", [int(np.prod(channels)), 1, taps])
    d.constants.add(1)
    d.may_data("bias", [int(np.prod(channels))])
    d.may(activation=d.pick("none", "silu", "swish"))
    d.output_count = 2


@microsoft(
    "GatedDeltaNet",
    cu_seqlens=[0, 1],
    state_update_capacity=1,
    capture_count=[0],
    state_update_active=[0],
    state_update=None,
)
def gated_delta_net(d: Draw) -> None:
    batch, steps, keys, sharing, size, value_size = d.ints(6, 1, 3)
    heads, tokens = keys * sharing, d.pick([batch, steps], [batch * steps])
    d.types["TG"] = d.pick(d.types["T"], TensorProto.FLOAT)
    d.needs_shapes = True
    if d.chance(0.3):
        d.data("query", [*tokens, 2 * keys * size + heads * value_size], -0.5, 0.5)
    else:
        for index, shape in enumerate(([keys, size], [keys, size], [heads, value_size])):
            d.data(index, tokens + shape, -0.5, 0.5)
    d.data("initial_state", [batch, heads, value_size, size], -1, 1)
    d.put(update_rule=(rule := d.pick("linear", "gated", "delta", "gated_delta")))
    if "gated" in rule:
        each = d.pick([heads], [heads, size])
        d.data("decay", tokens + each, -1, 0)
        if d.chance(0.7):
            d.put(gate_activation=d.pick("softplus", "qwen", "sigmoid", "kda"))
            d.data("a_log", [heads], -1, 1)
            d.data("dt_bias", each, -1, 1)
            d.may(gate_lower_bound=-2.0)
    if "delta" in rule:
        d.data("beta", [*tokens, heads], 0, 1)
        d.may(beta_activation="sigmoid")
    d.flags("qk_l2_norm")
    d.may(scale=0.5, chunk_size=16)
    d.output_count = d.randint(1, 2)


@microsoft("LinearAttentionGate")
def linear_attention_gate(d: Draw) -> None:
    shape = d.ints(3, 1, 5)
    d.data("a", shape)
    for name in ("dt_bias", "decay_scale"):
        d.data(name, shape[-1:])
    if d.output_count == 2:
        d.data("b", shape)


@microsoft("GatedRMSNorm")
def gated_norm(d: Draw) -> None:
    size = d.randint(1, 9)
    shape = [*d.shape(0, 2), size * d.randint(1, 3)]
    for index, sizes in enumerate((shape, [size], shape)):
        d.data(index, sizes)
    d.may(epsilon=0.25, activation=d.pick("silu", "swish", "sigmoid"))


@microsoft("GatedAdd", gate_weight=[[1]])
def gated_add(d: Draw) -> None:
    shape = d.shape(1)
    for index, sizes in enumerate((shape, shape, [*shape[:-1], 1])):
        d.data(index, sizes)


def _experts(d: Draw) -> dict[str, list[int]]:
    """Draws all but the weights, and returns the shape of each projection."""
    experts, hidden, inner = d.randint(1, 5), d.pick(16, 32, 64), d.pick(32, 64)
    tokens = d.pick([d.pick(1, 3, 20)], d.ints(2, 1, 3))
    d.data("input", [*tokens, hidden], -1, 1)
    # Without ties, which the schema leaves open.
    d.put(router_probs=[d.sample(range(experts), experts) for _ in range(int(np.prod(tokens)))])
    activation = d.pick("relu", "gelu", "silu", "identity", "swiglu", "swiglu", "swiglu")
    d.put(activation_type=activation, k=d.randint(1, experts))
    d.flags("normalize_routing_weights")
    shapes = {"fc1": [experts, inner, hidden], "fc2": [experts, hidden, inner]}
    if activation == "swiglu":
        d.put(swiglu_fusion=d.pick(0, 2) if d.chance(0.2) else 1)
        d.may(activation_alpha=1.702, activation_beta=1.0, swiglu_limit=1.5)
        if d.attributes["swiglu_fusion"]:
            shapes["fc1"][1] *= 2
        else:
            shapes["fc3"] = shapes["fc1"]
    for name, shape in shapes.items():
        d.may_data(f"{name}_experts_bias", shape[:2])
    d.needs_shapes = True
    return shapes


@microsoft("MoE", use_sparse_mixer=1, swiglu_limit_after_activation=1)
def mixture(d: Draw) -> None:
    for name, shape in _experts(d).items():
        d.data(f"{name}_experts_weights", shape, -0.5, 0.5)


@microsoft(
    "QMoE",
    use_sparse_mixer=1,
    swiglu_limit_after_activation=1,
    weights_prepacked=1,
    quant_type="fp8",
    **{f"fc{n}_{kind}_scale": [1] for n in (1, 2) for kind in ("global", "act", "act_block")},
)
def quantized_mixture(d: Draw) -> None:
    d.types |= {"T1": TensorProto.UINT8, "T2": d.types["T"]}
    block, bits = d.pick(0, 16), d.pick(2, 4, 4, 8)
    d.put(expert_weight_bits=bits, **({"block_size": block} if block else {}))
    d.may(accuracy_level=1)
    has_zeros = d.chance()
    for name, (experts, columns, depth) in _experts(d).items():
        d.may(**{f"{name}_expert_weight_bits": bits})
        d.data(f"{name}_experts_weights", [experts, columns, depth * bits // 8], 0, 255)
        scales = [experts, columns, depth // block] if block else [experts, columns]
        d.put(**{f"{name}_scales": d.values(0, scales, -1, 1) / 2**bits})
        if has_zeros:
            d.data(f"{name}_zero_points", [*scales[:-1], field_bytes(scales[-1], bits)], 0, 255)
    if d.chance(0.3):
        d.data("router_weights", d.operand("router_probs").shape, 0.25, 2)
    # With few rows we round the activations to 16 bits.
    # onnxruntime takes them to 8 bits for blocks of bytes.
    d.step = 2**-5 if block and bits == 8 else 2**-11
