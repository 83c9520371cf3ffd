"""Where a judge scores replies that its own model has already filtered."""

from benchmark.dataset import GATE_MODEL, Dataset
from benchmark.text import as_text, fold


def gated_items(dataset: Dataset) -> dict[str, list[bool]]:
    """For each judge, whether each item passed a gate that the judge's own model ran."""
    gates = [fold(as_text(item.record.meta.get(GATE_MODEL))) for item in dataset.items]
    models = {judge: {fold(judge.partition("@")[0])} for judge in dataset.judges}
    for record in dataset.records if any(gates) else ():
        for rating in record.ratings:
            if rating.kind == "judge":
                version = rating.extra.get("version")
                source = version if isinstance(version, dict) else rating.extra
                models[rating.rater].add(fold(as_text(source.get("model"))))
    return {judge: [bool(gate) and gate in own for gate in gates] for judge, own in models.items()}
