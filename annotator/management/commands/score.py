import math
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotator.management.base import GoldlabelCommand
from annotator.workflows.reports import FORMATS, figures_of
from benchmark.errors import InputError, raise_any
from benchmark.figures.options import Options
from benchmark.figures.scoring import of_judges, shortfalls, with_judges_of
from benchmark.formats.files import Source
from benchmark.formats.reading import load_records
from benchmark.release.reading import Release, open_input
from benchmark.report.report import Report
from benchmark.text import counted


class Command(GoldlabelCommand):
    help = "Grade the judges in a records file against a release's gold."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("release", type=Path)
        add("records", type=Path)
        add("--by", action="append", default=[], metavar="FIELD", help="also for each group")
        add("--format", choices=list(FORMATS), default="text")
        add("--test-split", action="store_true", help="grade on the release's sealed split")
        add("--min-kappa", type=float, metavar="K", help="fail if any label's kappa is under this")

    def handle(self, *, records: Path, min_kappa: float | None, **options: Any) -> None:
        if min_kappa is not None and math.isnan(min_kappa):
            raise InputError("--min-kappa takes a number.")
        release = open_input(options["release"])
        if not isinstance(release, Release):
            raise InputError(f"{options['release']}: this is not a release's folder or zip.")
        judged = load_records([Source.open(records)], release.dataset.codebook).records
        dataset, strangers = with_judges_of(release.dataset, judged)
        if strangers:
            self.tell(f"Not in the release, and so not graded: {counted(strangers, 'record')}.")
        figures = figures_of(dataset, Options(tuple(options["by"]), "", options["test_split"]))
        as_rows = options["format"] in ("json", "csv")
        report = Report(dataset, of_judges(figures, dataset) if as_rows else figures)
        self.stdout.write(FORMATS[options["format"]](report))
        if min_kappa is not None:
            raise_any(shortfalls(dataset, figures, min_kappa))
