"""onnxruntime's decoding loops, around toy networks whose logits depend on every input."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike
from onnx import GraphProto, TensorProto, numpy_helper, parser

from draw import Draw, microsoft

VOCABULARY, LONGEST = 14, 12
END, START = 2, 3
# Whisper's special tokens follow its end token, and its timestamps come last.
WHISPER_TOKENS = {
    "eos_token_id": 4,
    "decoder_start_token_id": 5,
    "translate_token_id": 6,
    "transcribe_token_id": 7,
    "start_of_lm_token_id": 8,
    "no_timestamps_token_id": 9,
    "beginning_timestamp_token_id": 10,
}
LOGITS = f"float[b, s, {VOCABULARY}] logits"

GPT = f"""(int32[b, s] input_ids, int32[b, s] position_ids, int32[b, all] attention_mask,
    float[2, b, 2, p, 4] past_0) => ({LOGITS}, float[2, b, 2, all, 4] present_0) {{
    word = Gather(words, input_ids) place = Gather(words, position_ids) x = Sub(word, place)
    split = Reshape(x, heads) key = Transpose<perm = [0, 2, 1, 3]>(split)
    one = Unsqueeze(key, first) other = Neg(one) both = Concat<axis = 0>(one, other)
    present_0 = Concat<axis = 3>(past_0, both)
    mask = Cast<to = 1>(attention_mask) memory = Einsum<equation = "kbhtd,bt,k->bhd">(
        present_0, mask, pair)
    context = Reshape(memory, row) sum = Add(x, context) y = Sin(sum)
    product = MatMul(y, head) logits = Add(product, bias)
}}"""


def _caches(tense: str, *kinds: str) -> str:
    names = [f"{tense}_{part}_{kind}_0" for kind in kinds for part in ("key", "value")]
    return ", ".join(f"float[b, 2, {name}_length, 4] {name}" for name in names)


def _decoding(tokens: str, has_past: bool, cross: str) -> str:
    key, value = (f"past_{part}_self_0, " * has_past for part in ("key", "value"))
    return f"""
        x = Gather(words, {tokens}) split = Reshape(x, heads)
        key = Transpose<perm = [0, 2, 1, 3]>(split) value = Cos(key)
        present_key_self_0 = Concat<axis = 2>({key}key)
        present_value_self_0 = Concat<axis = 2>({value}value)
        own = Einsum<equation = "bhtd,bhtd->bhd">(present_key_self_0, present_value_self_0)
        heard = Einsum<equation = "bhtd,bhtd->bhd">({cross}_key_cross_0, {cross}_value_cross_0)
        memory = Add(own, heard) context = Reshape(memory, row)
        sum = Add(x, context) y = Sin(sum) logits = MatMul(y, head)"""


def _encoder(is_whisper: bool, decodes: bool) -> str:
    if is_whisper:
        inputs = "float[b, t, 8] encoder_input_ids"
        text = "encoder_hidden_states = Tanh(encoder_input_ids)"
    else:
        inputs = "int32[b, t] encoder_input_ids, int32[b, t] encoder_attention_mask"
        text = """source = Gather(words, encoder_input_ids)
            mask = Cast<to = 1>(encoder_attention_mask)
            encoder_hidden_states = Einsum<equation = "btd,bt->btd">(source, mask)"""
    text += """ states = Reshape(encoder_hidden_states, heads)
        present_key_cross_0 = Transpose<perm = [0, 2, 1, 3]>(states)
        present_value_cross_0 = Cos(present_key_cross_0)"""
    if not decodes:
        return f"({inputs}) => ({_caches('present', 'cross')}) {{ {text} }}"
    return f"""({inputs}, int32[b, s] decoder_input_ids) => ({LOGITS},
        float[b, t, 8] encoder_hidden_states, {_caches("present", "self", "cross")}) {{
        {text} {_decoding("decoder_input_ids", False, "present")} }}"""


def _decoder(tokens: str, others: list[str]) -> str:
    inputs = ", ".join([f"int32[b, {tokens}] input_ids", *others, _caches("past", "self", "cross")])
    outputs = f"{LOGITS}, {_caches('present', 'self')}"
    return f"({inputs}) => ({outputs}) {{ {_decoding('input_ids', True, 'past')} }}"


def _graph(text: str, seed: int, bias: ArrayLike = 0) -> GraphProto:
    """Its weights are not quarters, so that no two tokens tie."""
    generator = np.random.default_rng(seed)
    constants = {
        "words": generator.normal(size=(VOCABULARY, 8)).astype(np.float32),
        "head": generator.normal(size=(8, VOCABULARY)).astype(np.float32) / 2,
        "bias": np.array(bias, np.float32),
        "pair": np.array([1, 0.25], np.float32),
        "heads": np.array([0, 0, 2, 4]),
        "row": np.array([0, 1, 8]),
        "first": np.array([0]),
    }
    graph = parser.parse_graph(f"network {text}")
    graph.initializer.extend(numpy_helper.from_array(x, name) for name, x in constants.items())
    return graph


def _prompt(d: Draw, batch: int) -> int:
    """Sets tokens with padding on their left, and returns their number."""
    length = d.randint(1, 4)
    tokens = np.reshape(d.ints(batch * length, START, VOCABULARY - 2), (batch, length))
    is_real = np.arange(length) >= np.reshape(d.ints(batch, 0, length - 1), (batch, 1))
    d.put(input_ids=np.where(is_real, tokens, d.attributes["pad_token_id"]))
    d.may(attention_mask=is_real)
    return length


def _search(d: Draw) -> int:
    """Sets what every search has, and returns the size of the batch."""
    d.types |= {"T": TensorProto.FLOAT, "F": TensorProto.INT32}
    batch = d.randint(1, 3)
    d.put(eos_token_id=END, pad_token_id=d.pick(0, END), max_length=[d.randint(7, LONGEST)])
    d.may(min_length=[d.randint(1, 6)], repetition_penalty=[d.pick(0.75, 1.5)])
    d.may(no_repeat_ngram_size=d.randint(2, 3), vocab_size=VOCABULARY)
    d.may(vocab_mask=np.arange(VOCABULARY) != d.randint(0, 3))
    d.may(prefix_vocab_mask=np.arange(VOCABULARY) != np.c_[d.ints(batch, 0, VOCABULARY - 1)])
    # A score is a sum over the steps, whose errors each pass through a sine of a growing sum.
    d.step = 2**-12
    return batch


def _gpt(d: Draw, batch: int) -> int:
    bias: ArrayLike = 0
    if d.index_of("num_beams") is None:
        # The first sequence never ends, since onnxruntime writes no padding once all have.
        bias = np.where(np.arange(batch * VOCABULARY) == END, -20, 0).reshape(batch, 1, -1)
    d.put(model_type=0, decoder=_graph(GPT, d.getrandbits(32), bias))
    d.may(init_decoder=_graph(GPT, d.getrandbits(32), bias), decoder_start_token_id=START)
    return _prompt(d, batch)


def _beams(d: Draw, batch: int) -> None:
    beams = d.randint(1, 3)
    d.put(num_beams=[beams], num_return_sequences=[d.randint(1, beams)])
    # onnxruntime insists on these three, though they are optional.
    d.put(length_penalty=[d.pick(0.5, 1, 2)], repetition_penalty=[d.pick(0.75, 1, 1.5)])
    d.put(min_length=[d.randint(0, 6)])
    d.flags("early_stopping")
    if batch > 1:
        # Otherwise it decides whether an entry can still improve by the scores of another.
        d.put(early_stopping=1)


def _encoder_and_decoder(d: Draw, is_whisper: bool, decodes: bool, others: list[str]) -> None:
    if decodes and d.chance():
        others.append("float[b, t, 8] encoder_hidden_states")
    seed = d.getrandbits(32)
    d.put(encoder=_graph(_encoder(is_whisper, decodes), seed))
    d.put(decoder=_graph(_decoder(d.pick("1", "1", "s"), others), seed))


def _compare_first_scores(d: Draw, batch: int, prompt: int) -> None:
    """onnxruntime leaves the scores after its last step unwritten."""
    steps = int(d.operand("max_length")[0]) - prompt
    d.specified[2] = np.zeros((steps, batch, int(d.operand("num_beams")[0]), VOCABULARY), bool)
    d.specified[2][0, :, 0] = True


@microsoft("GreedySearch", encoder=_graph(_encoder(False, True), 0))
def greedy_search(d: Draw) -> None:
    _gpt(d, _search(d))


@microsoft("Sampling", encoder=_graph(_encoder(False, True), 0))
def sampling(d: Draw) -> None:
    batch = _search(d)
    _gpt(d, batch)
    d.may(temperature=0.5, filter_value=-50.0, seed=[d.randint(0, 99)])
    if d.chance(0.1):
        d.put(presence_penalty=0.5)
    d.data("presence_mask", [batch, VOCABULARY], 0, 1)
    d.flags("custom")
    # Native onnxruntime has another generator than its wasm, so only a sure draw is compared.
    d.put(top_p=0.001, min_tokens_to_keep=1)
    # Only its debug builds give filtered_logits.
    d.output_count = 2 if d.chance(0.05) else 1


@microsoft("BeamSearch")
def beam_search(d: Draw) -> None:
    batch = _search(d)
    _beams(d, batch)
    d.may(logits_processor=[0])
    if d.chance():
        _compare_first_scores(d, batch, _gpt(d, batch))
        return
    _prompt(d, batch)
    d.put(model_type=1, decoder_start_token_id=START)
    d.may(decoder_input_ids=np.full((batch, 1), START))
    _encoder_and_decoder(d, False, d.chance(), ["int32[b, t] encoder_attention_mask"])
    _compare_first_scores(d, batch, 1)


@microsoft(
    "WhisperBeamSearch",
    decoder_output_cross_qk=1,
    cross_qk_layer_head=[[0, 0]],
    cross_qk=None,
    extra_decoding_ids=[[1]],
    init_decoder=_graph(GPT, 0),
)
def whisper_beam_search(d: Draw) -> None:
    batch = _search(d)
    _beams(d, batch)
    d.types["F"] = TensorProto.FLOAT
    d.data(0, [batch, d.randint(1, 3), 8])
    d.put(model_type=2, no_speech_token_id=1, **WHISPER_TOKENS)
    d.may(decoder_input_ids=[d.pick([5], [5, 3, 7])] * batch, logits_processor=[d.pick(0, 1, 1)])
    d.may(temperature=[d.pick(0.5, 2.0)], attention_mask=np.ones(d.operand(0).shape))
    _encoder_and_decoder(d, True, True, [])
    _compare_first_scores(d, batch, d.operand("decoder_input_ids").shape[-1] or 1)
    d.output_count = d.pick(1, 2, 3, 5)
    d.omitted.add(3)
    # It writes non_speech_probs only on a GPU.
    d.specified[4] = np.zeros(batch, bool)
