from argparse import ArgumentParser
from typing import Any

from annotator.management.base import GoldlabelCommand
from annotator.workflows.draws import calibration, drawing, rerating, reviews, rounds
from annotator.workflows.operating import installation
from annotator.workflows.studies import find_study
from benchmark.errors import InputError
from benchmark.formats.mapping import split_pair
from benchmark.selection import Selection
from benchmark.text import counted


class Command(GoldlabelCommand):
    help = "Draw items in a seeded random order for people to rate."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("study")
        add("--size", type=int, metavar="N", help="how many to draw; default: all")
        add("--per", default="", metavar="FIELD", help="draw that many in each group of this field")
        add("--where", action="append", default=[], metavar="FIELD=VALUE", help="only these")
        add(
            "--same-prompts",
            action="store_true",
            help="draw prompts, under every model and condition",
        )
        add(
            "--judge",
            default="",
            metavar="NAME",
            help="the judge that sharpens rates; default: the first",
        )
        instead = parser.add_mutually_exclusive_group().add_argument
        instead(
            "--review",
            choices=list(reviews.REASONS),
            help="pick likely judge errors, outside all figures",
        )
        instead(
            "--calibration",
            nargs="?",
            const="undrawn",
            choices=list(calibration.SOURCES),
            help="everyone rates --size items and compares; they leave the results",
        )
        instead(
            "--again",
            action="store_true",
            help="what was rated before the scheme's meaning changed",
        )
        instead("--enlarge", type=int, metavar="ROUND", help="extend that round to --size")
        add("--raters", type=int, default=drawing.DEFAULT_RATERS, metavar="K", help="default: 2")
        add("--seed", type=int, metavar="S", help="default: a random one, which is recorded")
        add(
            "--hold",
            type=float,
            default=drawing.DEFAULT_HOLD_MINUTES,
            metavar="MINUTES",
            help="how long an opened item is kept for its rater; default: 30",
        )

    def handle(self, *, study: str, where: list[str], **options: Any) -> None:
        limits = dict(split_pair("--where", text, "FIELD=VALUE") for text in where)
        if len(limits) < len(where):
            raise InputError("--where names a field twice, but an item has one value for it.")
        installation.prepare()
        found = find_study(study)
        design = {
            name: options[name]
            for name in ("size", "per", "same_prompts", "judge", "raters", "seed")
        }
        design |= {"where": limits, "hold_minutes": options["hold"]}
        if options["enlarge"] is not None:
            earlier = rounds.rounds_of(found).filter(number=options["enlarge"]).first()
            if earlier is None or options["size"] is None:
                raise InputError(
                    "--enlarge needs the number of one of the study's rounds, and --size."
                )
            drawn = drawing.enlarge(earlier, options["size"])
        elif options["calibration"]:
            drawn = calibration.draw_calibration(found, source=options["calibration"], **design)
        elif options["again"]:
            drawn = rerating.draw_rerating(found, **design)
        elif options["review"]:
            drawn = reviews.draw_review(found, Selection(said=options["review"]), **design)
        else:
            drawn = drawing.draw_round(found, **design)
        each = (
            "for everyone"
            if drawn.purpose == "calibration"
            else f"{counted(drawn.raters, 'rating')} each"
        )
        self.stdout.write(
            f"Round {drawn.number} of {study}: {counted(drawn.drawn, 'transcript')}, "
            f"{each}, seed {drawn.seed}."
        )
