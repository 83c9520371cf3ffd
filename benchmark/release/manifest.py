"""What a release says of itself."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from benchmark.analysis import Analysis
from benchmark.rounds import RoundDesign

FORMAT_VERSION = 1
MANIFEST, RECORDS, SCHEME, GOLD, README = (
    "manifest.json",
    "records.jsonl",
    "scheme.yaml",
    "gold.csv",
    "README.md",
)

Adjudicate = Literal["ties", "disagreements"]


class About(BaseModel):
    """The study, apart from its scheme and records."""

    study: str
    title: str
    illustration: bool = False
    adjudicate: Adjudicate = "ties"
    analysis: Analysis = Analysis()


class Manifest(About):
    format: Literal["goldlabel-release"] = "goldlabel-release"
    format_version: int = FORMAT_VERSION
    goldlabel: str
    scheme_version: Annotated[int, Field(ge=1)]
    transcripts: int
    items: int
    items_with_gold: int
    # The SHA-256 of every other file.
    files: dict[str, str]
    rounds: list[RoundDesign]


def scheme_path(number: int, current: int) -> str:
    return SCHEME if number == current else f"schemes/version-{number}.yaml"
