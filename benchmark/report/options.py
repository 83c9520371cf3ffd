"""What is asked of one report."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Options:
    by: tuple[str, ...] = ()
    # The judge that the findings are about. It also sharpens the rates of ratings made elsewhere.
    judge: str = ""
    # Grade the judges on a sealed test split, in place of the other items.
    test_split: bool = False
