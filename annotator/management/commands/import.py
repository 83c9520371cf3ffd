from argparse import ArgumentParser
from pathlib import Path
from typing import Any, get_args

from annotator.management.base import GoldlabelCommand
from annotator.workflows import installation
from annotator.workflows.importing import import_into
from benchmark.errors import InputError
from benchmark.formats.mapping import FIELDS, TableMapping
from benchmark.merging import Repeats
from benchmark.release.reading import open_input
from benchmark.scheme_files import find_scheme

_MAPPING_FLAGS = {
    "--map": ("FIELD=COLUMN", f"read a label, or one of {', '.join(FIELDS)}, from a column"),
    "--set": ("FIELD=VALUE", "the same value for every row"),
    "--human": ("NAME[:LABEL=COLUMN]", "a person's answers; bare, those in the label columns"),
    "--judge": ("NAME[:LABEL=COLUMN]", "a judge's answers; bare, those in the label columns"),
    "--gold": ("LABEL=COLUMN", "answers that were settled elsewhere"),
    "--ignore": ("COLUMN", "leave a column out"),
}


class Command(GoldlabelCommand):
    help = "Add records files, tables or releases to a study, which is created if it is new."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        parser.add_argument("files", nargs="+", type=Path, metavar="FILE|RELEASE")
        parser.add_argument("--scheme", metavar="NAME|FILE", help="a new study's scheme")
        parser.add_argument("--dry-run", action="store_true", help="check, and store nothing")
        for flag, (form, meaning) in _MAPPING_FLAGS.items():
            parser.add_argument(flag, action="append", default=[], metavar=form, help=meaning)
        parser.add_argument("--blank", choices=["no", "missing"], help="what a blank flag means")
        parser.add_argument(
            "--repeats",
            choices=get_args(Repeats),
            default="refuse",
            help="where a rater answers twice, differently: keep the first, or correct to the last",
        )

    def handle(self, *, study: str, files: list[Path], dry_run: bool, **options: Any) -> None:
        try:
            mapping = TableMapping.from_flags(
                maps=options["map"],
                sets=options["set"],
                humans=options["human"],
                judges=options["judge"],
                gold=options["gold"],
                ignored=options["ignore"],
                blank=options["blank"] or "ask",
                repeats=options["repeats"],
            )
            scheme = find_scheme(options["scheme"]) if options["scheme"] else None
            inputs = [open_input(path) for path in files]
            installation.prepare()
            plan = import_into(study, inputs, scheme=scheme, mapping=mapping, dry_run=dry_run)
        except InputError as error:
            raise InputError(f"{error}\nNothing was imported.") from None
        for notice in plan.notices:
            self.tell(notice)
        self.stdout.write(
            f"{'Would import' if dry_run else 'Imported'} into {study}: {plan.summary}."
        )
