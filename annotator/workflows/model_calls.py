"""Having models fill a study: a suite's replies, or a judge's ratings."""

import json
from collections.abc import Iterable, Sequence

from django.db import connection

from annotator.models import PaidCall, Study
from annotator.workflows import activity
from annotator.workflows.imports.importing import import_records
from annotator.workflows.snapshots import Snapshot
from benchmark.harness import judging, playing
from benchmark.harness.journal import Entry, Journal
from benchmark.harness.judge import Judge
from benchmark.harness.playing import Player, Scene
from benchmark.harness.pool import Pool
from benchmark.records import Record
from benchmark.text import counted, digest, to_json


class StoredJournal(Journal):
    """In the database, since the work may be taken up again on another host."""

    def __init__(self, study: Study, work: object) -> None:
        self._whose = {"study": study, "work": digest(work)}
        rows = PaidCall.objects.filter(**self._whose).values_list("key", "reply")
        super().__init__({key: json.loads(reply) for key, reply in rows})

    def keep(self, key: str, entry: Entry) -> None:
        call = PaidCall(**self._whose, key=key, reply=to_json(entry))
        try:
            PaidCall.objects.bulk_create([call], ignore_conflicts=True)
        finally:
            # This is one of the pool's threads, whose connection nothing else would close.
            connection.close()

    def discard(self) -> None:
        PaidCall.objects.filter(**self._whose).delete()


def records_of(study: Study) -> list[Record]:
    return [record for _, record in Snapshot(study).records(text=True)]


def judge_into(study: Study, judge: Judge, pool: Pool) -> str:
    pool.client.journal = StoredJournal(study, [judge.name, judge.version])
    judged = judging.judge_records(judge, records_of(study), pool)
    made = _store(study, judged, f"Judge {judge.name}", pool)
    return judging.summary_of(judge, [rating for record in made for rating in record.ratings])


def play_into(study: Study, player: Player, scenes: Sequence[Scene], pool: Pool) -> str:
    pool.client.journal = StoredJournal(study, player.model)
    done = {record.identity: record for record in records_of(study)}
    played = (record for x in playing.play_scenes(player, scenes, done, pool) for record in x)
    return playing.summary_of(_store(study, played, f"Replies of {player.model}", pool))


def _store(study: Study, coming: Iterable[Record], description: str, pool: Pool) -> list[Record]:
    """What is done is stored at the end, in one import, even if some of the work failed."""
    made = sorted(coming, key=lambda x: (x.identity.condition, x.identity))
    if made:
        import_records(study, made, description)
        activity.log(study, None, f"{description}: {counted(len(made), 'transcript')}.")
    if pool.complete and pool.client.journal:
        pool.client.journal.discard()
    return made
