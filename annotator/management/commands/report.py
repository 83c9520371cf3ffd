from argparse import ArgumentParser
from typing import Any

from annotator.management.base import GoldlabelCommand
from annotator.workflows.sources import open_source
from benchmark.report.compute import Options, compute
from benchmark.report.output import FORMATS, Report


class Command(GoldlabelCommand):
    help = "Print the figures of a study, a records file or a release."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("source", metavar="STUDY|FILE|RELEASE")
        add("--scheme", metavar="NAME|FILE", help="the scheme of a records file")
        add("--by", action="append", default=[], metavar="FIELD", help="also for each group")
        add("--format", choices=list(FORMATS), default="text")
        add("--judge", default="", metavar="NAME", help="only this judge's figures")

    def handle(self, *, source: str, by: list[str], judge: str, **options: Any) -> None:
        dataset = open_source(source, options["scheme"], self.tell)
        figures = compute(dataset, Options(by=by, judge=judge))
        self.stdout.write(FORMATS[options["format"]](Report.of(dataset, figures, judge)))
