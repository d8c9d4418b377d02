"""Compares the built package with onnx's reference evaluator and with native onnxruntime."""

from __future__ import annotations

import argparse
import json
import re
import shutil
import subprocess
import sys
from collections import Counter
from itertools import chain, islice
from pathlib import Path

import numpy as np

from building.contributed_schemas import ALSO_IN_MICROSOFT_DOMAIN
from cases import CONTRIBUTED, new_case, opsets_of, random_cases, refused_cases, typed_cases
from draw import MICROSOFT, RECIPES, REFUSALS, Draw
from oracles import ORACLES, Outputs, ask, encode
from rulings import RUNTIME, ruling_on

ROOT = Path(__file__).resolve().parents[2]
BATCH = 1000
# A case without an oracle proves only that the engine runs it. These are the largest shares of such
# cases, among all and among those of one operator of onnxruntime's, once there are enough to tell.
MOST_WITHOUT_ORACLE, MOST_WITHOUT_ORACLE_EACH, ENOUGH = 0.15, 0.5, 30


def untested(op: str) -> set[str]:
    """Returns what the schema of `op` has, and its recipe neither draws nor lists as refused."""
    schema = CONTRIBUTED[op]
    names = {*schema.attributes, *(formal.name for formal in [*schema.inputs, *schema.outputs])}
    names -= REFUSALS.get(op, {}).keys()
    for number in range(500):
        if names:
            names -= new_case(f"{op}-{number}", op, opsets_of(op)[-1], {}).names()
    return names


def gaps(pattern: str) -> list[str]:
    """Tells what no case would try of those operators of onnxruntime's that the engine has."""
    section = (ROOT / "docs" / "operators.md").read_text().split(f"## {MICROSOFT}\n")[1]
    rows = re.findall(r"^\| (\w+) \| \d", section.split("\n## ")[0], re.MULTILINE)
    operators = [op for row in rows if re.fullmatch(pattern, op := f"{MICROSOFT}.{row}")]
    # onnxruntime has this operator only in the default domain, where it has a recipe.
    operators = [op for op in operators if op.split(".")[-1] not in ALSO_IN_MICROSOFT_DOMAIN]
    lacking = {op: untested(op) if op in RECIPES else {"a recipe"} for op in operators}
    return [f"{op} lacks {', '.join(sorted(names))}" for op, names in lacking.items() if names]


def blind_spots(cases: Counter[str], blind: Counter[str]) -> list[str]:
    """Tells where too many cases had no oracle. Both count by operator."""
    shares = [(op, blind[op], cases[op], MOST_WITHOUT_ORACLE_EACH) for op in CONTRIBUTED]
    if len(cases) >= ENOUGH:
        shares.append(("all operators", blind.total(), cases.total(), MOST_WITHOUT_ORACLE))
    return [
        f"{part} of the {whole} cases of {what} have no oracle"
        for what, part, whole, most in shares
        if whole >= ENOUGH and part > most * whole
    ]


def tolerance(d: Draw, outputs: Outputs) -> dict[str, float]:
    """Allows a few roundings of the coarsest float, which is what the oracles compute in."""
    arrays = [*d.tensors().values(), *(o for o in outputs if isinstance(o, np.ndarray))]
    names = {array.dtype.name for array in arrays}
    step = 2**-6 if "bfloat16" in names else 2**-8 if "float16" in names else 2**-15
    step = max(step, d.step)
    return {"rtol": step, "scaled": step, "atol": step / 8}


def write_case(folder: Path, d: Draw, outputs: Outputs) -> None:
    """Writes a folder for `sanderling test`, where a random part of the operands is constant."""
    fed = d.some_feeds()
    data = folder / "test_data_set_0"
    data.mkdir(parents=True)
    (folder / "model.onnx").write_bytes(d.model(list(fed)).SerializeToString())
    (folder / "data.json").write_text(json.dumps(tolerance(d, outputs)))
    for index, (name, array) in enumerate(fed.items()):
        (data / f"input_{index}.pb").write_bytes(encode(array, name))
    for index, (name, output) in enumerate(zip(filter(None, d.outputs()), outputs)):
        (data / f"output_{index}.pb").write_bytes(encode(output, name))


def describe(d: Draw) -> str:
    """Returns a case in one line."""
    operands = " ".join(f"{n}:{a.dtype.name}{list(a.shape)}" for n, a in d.tensors().items())
    attributes = {name: v for name, v in d.attributes.items() if not hasattr(v, "ByteSize")}
    return f"opset {d.opset} {operands} {attributes}"


def consult(cases: dict[str, Draw]) -> dict[str, dict[str, Outputs]]:
    """Returns for each case the answers of the oracles that have one and are to be believed."""
    models = {label: d.defined_model().SerializeToString() for label, d in cases.items()}
    pairs = [
        (label, name)
        for label, d in cases.items()
        for name in (ORACLES if d.is_standard else [RUNTIME])
        if not d.refusal and not ruling_on(name, d)
    ]
    known: dict[str, dict[str, Outputs]] = {label: {} for label in cases}
    for (label, name), outputs in zip(pairs, ask([(n, models[label]) for label, n in pairs])):
        if outputs is not None:
            known[label][name] = outputs
    return known


def problem_with(d: Draw, oracle: str, problems: list[str]) -> str:
    """Returns what is wrong with the engine's answer, if anything."""
    first = problems[0] if problems else ""
    if d.refusal:
        is_named = first.startswith("UNSUPPORTED") and d.refusal in first
        return "" if is_named else f"It does not refuse {d.refusal} by name. {first}"
    return first if oracle != "none" or re.match("[A-Z_]+: ", first) else ""


class Batch:
    """Cases that the engine runs while the oracles answer the next ones."""

    def __init__(self, cases: dict[str, Draw], folder: Path) -> None:
        self._cases, self._known = cases, consult(cases)
        for label, d in cases.items():
            # Without an oracle the case must still run, and an empty output stands in.
            is_sequence = re.match("Sequence[CEIM]|SplitTo", d.op)
            stand_in: Outputs = [[] if is_sequence else np.zeros(0)]
            # Oracles that agree in every bit need only one run.
            distinct = {
                tuple(encode(output, "") for output in outputs): (name, outputs)
                for name, outputs in (self._known[label] or {"none": stand_in}).items()
            }
            for name, outputs in distinct.values():
                write_case(folder / f"{label}.{name}", d, outputs)
        command = ["node", str(ROOT / "dist" / "cli.js"), "test", "--json", str(folder)]
        self._engine = subprocess.Popen(command, stdout=subprocess.PIPE)

    def count(self, cases: Counter[str], blind: Counter[str]) -> None:
        """Adds up for each operator the cases that should run, and those without an oracle."""
        for label, d in self._cases.items():
            cases[d.op] += not d.refusal
            blind[d.op] += not d.refusal and not self._known[label]

    def judge(self) -> Counter[str]:
        """Prints the cases that are unexplained, leaves only their folders, and counts all."""
        unexplained = set()
        for result in json.loads(self._engine.communicate()[0])["cases"]:
            label, oracle = result["name"].rsplit(".", 1)
            if problem := problem_with(self._cases[label], oracle, result["problems"]):
                unexplained.add(label)
                title = f"{result['name']} of {list(self._known[label])}"
                print(f"{title}: {describe(self._cases[label])}\n    {problem}", flush=True)
            else:
                shutil.rmtree(result["folder"])
        tally = Counter(
            f"compared with {' and '.join(known)}" if known else "without an oracle"
            for label, known in self._known.items()
            if not self._cases[label].refusal
        )
        refused = len(self._cases) - tally.total()
        tally.update(cases=len(self._cases), refused=refused, unexplained=len(unexplained))
        return tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=600, help="how many to draw at random")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--types", action="store_true", help="also try each type of each schema")
    parser.add_argument("--operators", default=".*", help="a regular expression")
    parser.add_argument("--folder", type=Path, default=ROOT / "build" / "differential")
    arguments = parser.parse_args()
    operators = sorted(op for op in RECIPES if re.fullmatch(arguments.operators, op))
    stream = chain(
        refused_cases(operators),
        typed_cases(operators if arguments.types else []),
        islice(random_cases(operators, arguments.seed), arguments.cases),
    )

    shutil.rmtree(arguments.folder, ignore_errors=True)
    tally: Counter[str] = Counter()
    drawn: Counter[str] = Counter()
    blind: Counter[str] = Counter()
    running: list[Batch] = []
    for number, cases in enumerate(iter(lambda: dict(islice(stream, BATCH)), {})):
        running.append(Batch(cases, arguments.folder / str(number)))
        running[-1].count(drawn, blind)
        if len(running) > 1:
            tally.update(running.pop(0).judge())
    for batch in running:
        tally.update(batch.judge())
    faults = gaps(arguments.operators) + blind_spots(drawn, blind)
    print(*faults, *(f"{number:>7} {what}" for what, number in sorted(tally.items())), sep="\n")
    sys.exit(1 if tally["unexplained"] or faults else 0)


if __name__ == "__main__":
    main()
