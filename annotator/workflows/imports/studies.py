"""The study that an import goes into, which may be new or still without a scheme."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from django.db import transaction

from annotator.models import SchemeVersion, Study
from annotator.models.studies import new_uid
from annotator.workflows.studies import create_study
from benchmark.errors import InputError
from benchmark.formats.drafting import empty_draft
from benchmark.release.reading import Release
from benchmark.scheme_files import SchemeFile
from benchmark.text import to_json


def create_undecided(name: str, title: str) -> Study:
    """A study whose first import brings its scheme."""
    return create_study(name, [empty_draft(name)], title=title)


def is_undecided(study: Study) -> bool:
    texts = [file.text for file in study.scheme_files]
    return texts == [empty_draft(study.name).text] and not study.batches.filter(published=True)


def schemes_for(
    name: str, study: Study | None, releases: Sequence[Release], given: SchemeFile | None
) -> Sequence[SchemeFile]:
    """Every version that the import's answers may be in. None where one must be drafted."""
    known: Sequence[SchemeFile] = releases[0].schemes if releases else [given] if given else []
    if study and not is_undecided(study):
        known = study.scheme_files
    if given and given.scheme not in [file.scheme for file in known]:
        raise InputError(
            f"--scheme is not the scheme of {name}. Leave it out, or change the study's scheme "
            f"with `goldlabel scheme {name} FILE`."
        )
    return known


@contextmanager
def receiving(
    name: str, study: Study | None, schemes: Sequence[SchemeFile], releases: Sequence[Release]
) -> Iterator[Study]:
    """The study, with these schemes. If the import then fails, it is as it was, or gone."""
    about = releases[0].manifest if releases else None
    title = about.title if about and about.title != about.study else ""
    target = study or create_study(name, schemes, title=title)
    adopts = bool(study and is_undecided(study) and study.scheme_files != tuple(schemes))
    if adopts:
        _replace_schemes(target, schemes)
    if about and (adopts or not study):
        Study.objects.filter(pk=target.pk).update(
            adjudicate=about.adjudicate, analysis_json=to_json(about.analysis.model_dump())
        )
    try:
        yield target
    except BaseException:
        if not study and not target.batches.exists():
            target.delete()
        elif adopts and not target.batches.exists():
            _replace_schemes(target, [empty_draft(name)])
        raise
    if any(release.manifest.illustration for release in releases):
        Study.objects.filter(pk=target.pk).update(illustration=True)


def _replace_schemes(study: Study, schemes: Sequence[SchemeFile]) -> None:
    """Every process caches a study's schemes by its salt, which an empty study can still change."""
    with transaction.atomic():
        mine = Study.objects.filter(pk=study.pk, salt=study.salt)
        study.salt, study.scheme_version = new_uid(), len(schemes)
        changed = mine.update(salt=study.salt, scheme_version=study.scheme_version)
        if not changed or study.batches.exists():
            raise InputError("Another import is filling this study. Try again once it has ended.")
        study.scheme_versions.all().delete()
        SchemeVersion.objects.bulk_create(
            SchemeVersion(study=study, number=number, text=file.text)
            for number, file in enumerate(schemes, 1)
        )
