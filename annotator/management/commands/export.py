from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotator.management.base import GoldlabelCommand
from annotator.workflows import installation, releases
from annotator.workflows.studies import find_study
from benchmark.text import counted


class Command(GoldlabelCommand):
    help = "Write a study's release into a new folder. People have pseudonyms in it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        parser.add_argument("folder", type=Path)
        parser.add_argument(
            "--test-gold", action="store_true", help="include a sealed split's gold: a counted use"
        )

    def handle(self, *, study: str, folder: Path, test_gold: bool, **_: Any) -> None:
        installation.prepare()
        manifest = releases.export(find_study(study), folder, test_gold=test_gold)
        if manifest.analysis.seal and manifest.analysis.seal.withheld:
            self.tell("People's answers on the sealed test split are left out.")
        self.stdout.write(
            f"Wrote {folder}: {counted(manifest.items, 'item')}, "
            f"{manifest.items_with_gold:,} with gold."
        )
