"""The operators of ai.onnx.ml that take and give tensors."""

from __future__ import annotations

from collections import defaultdict

import numpy as np
from onnx import TensorProto, numpy_helper

from draw import Draw, dtype_of, recipe

TESTS = ("LEQ", "LT", "GTE", "GT", "EQ", "NEQ")
TRANSFORMS = ("NONE", "SOFTMAX", "LOGISTIC")


def _quarters(d: Draw, count: int) -> list[float]:
    return [number / 4 for number in d.ints(count, -8, 8)]


def _untied(d: Draw, count: int) -> list[float]:
    """Returns weights that leave no two classes with one score."""
    return [d.uniform(-1, 1) for _ in range(count)]


def _features(d: Draw) -> int:
    width = d.randint(1, 5)
    d.data(0, [d.randint(1, 9), width])
    return width


def _labels(d: Draw, count: int, integers: str) -> None:
    is_text = d.types["T2"] == TensorProto.STRING
    labels = d.sample("abcde" if is_text else range(10, 15), count)
    d.put(**{"classlabels_strings" if is_text else integers: labels})


@recipe("ArrayFeatureExtractor Binarizer Normalizer Scaler")
def feature_wise(d: Draw) -> None:
    width = _features(d)
    count = d.pick(1, width)
    d.put(Y=d.ints(d.randint(1, 4), 0, width - 1), norm=d.pick("MAX", "L1", "L2"))
    d.put(offset=_quarters(d, count), scale=_quarters(d, count))
    d.may(threshold=0.5)


@recipe("Imputer")
def imputer(d: Draw) -> None:
    count = d.pick(1, _features(d))
    if d.is_integer():
        d.put(imputed_value_int64s=d.ints(count, 5, 9), replaced_value_int64=1)
    else:
        d.operand(0).flat[0] = missing = d.pick(np.nan, 1.0)
        d.put(imputed_value_floats=_quarters(d, count), replaced_value_float=missing)


@recipe("FeatureVectorizer")
def vectorizer(d: Draw) -> None:
    rows, widths = d.randint(1, 4), d.ints(d.randint(1, 3), 1, 4)
    for index, width in enumerate(widths):
        d.data(index, [rows, width])
    d.put(inputdimensions=widths)


@recipe("CategoryMapper OneHotEncoder")
def categories(d: Draw) -> None:
    d.data(0, d.ints(d.randint(1, 2), 1, 4), 0)
    lists = {"cats_strings": ["a", "Ab", "b c"], "cats_int64s": d.sample(range(4), 3)}
    if d.op == "OneHotEncoder":
        del lists["cats_int64s" if d.dtype().kind == "O" else "cats_strings"]
    d.put(**lists)
    d.may(default_int64=9, default_string="other")


@recipe("LabelEncoder")
def label_encoder(d: Draw) -> None:
    d.data(0, d.ints(d.randint(1, 2), 1, 4))
    for name, variable in (("keys", "T1"), ("values", "T2"), ("default", "T2")):
        dtype = dtype_of(d.types[variable])
        items = d.sample(["a", "Ab", "b c", "é"] if dtype.kind == "O" else range(4), 3)
        array = np.array(items[: 1 if name == "default" else 3], dtype)
        d.put(**{f"{name}_tensor": numpy_helper.from_array(array)})


@recipe("LinearClassifier LinearRegressor")
def linear_model(d: Draw) -> None:
    width, rows = _features(d), d.randint(2, 4)
    d.put(coefficients=_untied(d, rows * width), intercepts=_untied(d, rows), targets=rows)
    d.may(post_transform=d.choice(TRANSFORMS))
    if d.op == "LinearClassifier":
        _labels(d, rows, "classlabels_ints")


@recipe("SVMClassifier SVMRegressor")
def support_vectors(d: Draw) -> None:
    width, counts = _features(d), d.ints(d.randint(3, 4), 1, 2)
    classes = len(counts) if d.op == "SVMClassifier" else 2
    d.put(kernel_type=d.pick("LINEAR", "POLY", "RBF", "SIGMOID"), kernel_params=[0.25, 0.5, 2.0])
    d.put(support_vectors=_quarters(d, sum(counts) * width))
    d.put(coefficients=_untied(d, sum(counts) * (classes - 1)))
    d.put(rho=_untied(d, classes * (classes - 1) // 2))
    d.put(vectors_per_class=counts, n_supports=sum(counts))
    d.flags("one_class")
    if d.op == "SVMClassifier":
        _labels(d, classes, "classlabels_ints")


@recipe("TreeEnsembleClassifier TreeEnsembleRegressor")
def trees(d: Draw) -> None:
    width, targets = _features(d), d.randint(3, 4)
    vote = "class" if d.op.endswith("Classifier") else "target"
    columns: dict[str, list[object]] = defaultdict(list)

    def add(prefix: str, **row: object) -> None:
        for name, value in row.items():
            columns[f"{prefix}_{name}"].append(value)

    for tree in range(d.randint(1, 3)):
        # Numbered as a heap: the splits come first.
        splits = d.randint(1, 5)
        for i in range(2 * splits + 1):
            is_split = i < splits
            mode = f"BRANCH_{d.choice(TESTS)}" if is_split else "LEAF"
            add("nodes", treeids=tree, nodeids=i, modes=mode, featureids=d.randrange(width))
            add("nodes", truenodeids=(2 * i + 1) * is_split, falsenodeids=(2 * i + 2) * is_split)
            add("nodes", values=_quarters(d, 1)[0], missing_value_tracks_true=d.pick(0, 1))
            for target in range(0 if is_split else targets):
                add(vote, treeids=tree, nodeids=i, ids=target, weights=d.random())
    if not d.is_integer() and d.chance():
        d.operand(0).flat[0] = np.nan
    d.put(n_targets=targets, **columns)
    d.may(aggregate_function=d.pick("AVERAGE", "SUM", "MIN", "MAX"))
    d.may(base_values=_quarters(d, targets), post_transform=d.choice(TRANSFORMS))
    if vote == "class":
        _labels(d, targets, "classlabels_int64s")
