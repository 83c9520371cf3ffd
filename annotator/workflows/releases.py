"""Freezing a study into a release."""

import shutil
import tempfile
from pathlib import Path

from django.core.files import File

from annotator.models import Release, Study
from annotator.workflows.analysis import use_test_split
from annotator.workflows.stored import Snapshot
from benchmark.release.manifest import About, Manifest
from benchmark.release.writing import write_release


def export(study: Study, folder: Path, *, test_gold: bool = False) -> Manifest:
    """People's answers on a sealed test split stay out unless asked for, which counts as a use."""
    if test_gold:
        use_test_split(study, "a release with its gold")
    snapshot = Snapshot(study, pseudonyms=True)
    study.refresh_from_db()
    analysis = study.analysis
    if analysis.sealed and not test_gold:
        withheld = analysis.sealed.model_copy(update={"withheld": True})
        analysis = analysis.model_copy(update={"seal": withheld})
    about = About.model_validate(
        {
            "study": study.name,
            "title": study.title,
            "illustration": study.illustration,
            "adjudicate": study.adjudicate,
            "analysis": analysis,
        }
    )
    records = (record for _, record in snapshot.records(text=True))
    return write_release(folder, about, study.scheme_files, records, snapshot.designs)


def make_release(study: Study, *, test_gold: bool = False) -> Release:
    """A release as a zip, kept for downloading."""
    with tempfile.TemporaryDirectory() as scratch:
        manifest = export(study, Path(scratch, "content", study.name), test_gold=test_gold)
        archive = shutil.make_archive(
            str(Path(scratch, "release")), "zip", Path(scratch, "content")
        )
        with Path(archive).open("rb") as content:
            return study.releases.create(
                file=File(content, "release.zip"),
                items=manifest.items,
                items_with_gold=manifest.items_with_gold,
            )
