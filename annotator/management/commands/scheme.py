from argparse import ArgumentParser
from typing import Any

from annotator.management.base import GoldlabelCommand
from annotator.workflows import studies
from annotator.workflows.operating import installation
from benchmark.scheme_files import find_scheme


class Command(GoldlabelCommand):
    help = "Give a study a new version of its scheme. Ratings keep the version that they answered."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        parser.add_argument("file")

    def handle(self, **options: Any) -> None:
        file = find_scheme(options["file"])
        installation.prepare()
        study = studies.find_study(options["study"])
        warnings = studies.scheme_warnings(study, file)
        state = "now" if studies.add_scheme_version(study, file) else "unchanged,"
        for warning in warnings:
            self.tell(warning)
        self.stdout.write(
            f"The scheme of {study.name} is {state} at version {study.scheme_version}."
        )
