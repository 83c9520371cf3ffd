from argparse import ArgumentParser
from typing import Any

from annotator.management.base import GoldlabelCommand
from annotator.workflows import installation, rounds
from annotator.workflows.studies import find_study
from benchmark.errors import InputError
from benchmark.formats.mapping import split_pair
from benchmark.text import counted


class Command(GoldlabelCommand):
    help = "Draw items in a seeded random order for people to rate."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("study")
        add("--size", type=int, metavar="N", help="how many to draw; default: all")
        add("--per", default="", metavar="FIELD", help="draw that many in each group of this field")
        add("--where", action="append", default=[], metavar="FIELD=VALUE", help="only these")
        add("--raters", type=int, default=rounds.DEFAULT_RATERS, metavar="K", help="default: 2")
        add("--seed", type=int, metavar="S", help="default: a random one, which is recorded")
        add(
            "--hold",
            type=float,
            default=rounds.DEFAULT_HOLD_MINUTES,
            metavar="MINUTES",
            help="how long an opened item is kept for its rater; default: 30",
        )

    def handle(self, *, study: str, where: list[str], **options: Any) -> None:
        limits = dict(split_pair("--where", text, "FIELD=VALUE") for text in where)
        if len(limits) < len(where):
            raise InputError("--where names a field twice, but an item has one value for it.")
        installation.prepare()
        drawn = rounds.draw_round(
            find_study(study),
            size=options["size"],
            per=options["per"],
            where=limits,
            raters=options["raters"],
            seed=options["seed"],
            hold_minutes=options["hold"],
        )
        self.stdout.write(
            f"Round {drawn.number} of {study}: {counted(drawn.drawn, 'transcript')}, "
            f"{counted(drawn.raters, 'rating')} each, seed {drawn.seed}."
        )
