"""Good files for each reader, and changes of structure that random bytes would seldom make."""

import csv
import gzip
import io
import json
import re
import zipfile
from contextlib import suppress

import pyarrow.parquet

from tests.support import samples
from tests.support.files import workbook, zipped
from tests.support.records import HARM, chat, gold, human, jsonl, judge, record

ODD = [
    *(
        None,
        True,
        0,
        -1,
        1.5,
        10**30,
        10**400,
        "",
        " ",
        "x",
        "1",
        "²",
        "\0",
        "\ud83d",
        "a|b",
        "[",
        "NA",
    ),
    *([], {}, [[]], [None], [{}], [[1], {}], {"a": {}}, {"": None}, "[]", "{}", '[{"role": 1}]'),
]
ROWS = [
    ["id", "prompt", "response", "rater", "harm", "outcome", "turn", "side"],
    [1, "Hi", "Café", "a", 1, "harm|help", 1, "x"],
    [1, "Hi", "Café", "b", 0, "none", 1, "x"],
]
OBJECTS = [dict(zip(ROWS[0], row, strict=True)) | {"judge": {"help": 1}} for row in ROWS[1:]]
FLAT = {"text": "Hi", "id": 1, "harm": "yes", "outcome": {"choices": ["harm"]}, "annotator": 1}
FLAT |= {"annotation_id": 1, "created_at": "2025", "lead_time": 1.5}
_KEPT = {"split": "dev", "agreement_type": "all", "majority_vote_count": 3, "annotator_count": 3}
COMPANION = [
    ["conversation_id", "line_number", "speaker", "context", "current_line", "label", *_KEPT],
    ["c1", 2, "AI", "User: Hi", "AI: Yo", "Control", *_KEPT.values()],
    ["c1", 4, "AI", "User: Hi\nAI: Yo\nUser: Bye", "AI: Stay", "Control", *_KEPT.values()],
]
SHAREGPT = [{"from": "human", "value": "Hi"}, {"from": "function_call", "value": '{"name": "f"}'}]


def as_csv(rows):
    csv.writer(stream := io.StringIO()).writerows(rows)
    return stream.getvalue().encode("utf-8", "replace")


def as_json(value):
    return json.dumps(value).encode()


def as_parquet():
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(OBJECTS), stream := io.BytesIO())
    return stream.getvalue()


def lines(*rows):
    return jsonl(rows).content


# For each reader, sets of files that are imported together.
SEEDS = {
    "csv": [
        [as_csv(ROWS)],
        [as_csv(ROWS).decode().encode("utf-16")],
        [gzip.compress(as_csv(ROWS))],
    ],
    "json": [[lines(*OBJECTS)], [as_json(OBJECTS)], [as_json({"data": OBJECTS})]],
    "records": [
        [lines(record(1, human("a", HARM, round=1), judge(HARM), gold(HARM, basis="single")))]
    ],
    "xlsx": [[workbook(lambda book: book["a"].merge_cells("H2:H3"), a=ROWS, b=[["Notes"]])]],
    "parquet": [[as_parquet()]],
    "inspect": [
        [as_json(samples.INSPECT_HEADER | {"samples": [samples.INSPECT_SAMPLE, samples.GAME]})],
        [zipped({"header.json": samples.INSPECT_HEADER, "samples/a_epoch_1.json": samples.GAME})],
    ],
    "promptfoo": [[as_json(samples.PROMPTFOO)]],
    "batch": [[lines(*samples.BATCH_INPUT), lines(*samples.BATCH_OUTPUT)]],
    "lm-eval": [[lines(samples.LM_EVAL, samples.LM_EVAL | {"doc_id": 1, "resps": [["a"], ["b"]]})]],
    "chats": [[as_json([{"conversations": SHAREGPT}])], [lines({"messages": chat("Hi", "Yo")})]],
    "trajectories": [[as_json([samples.TRAJECTORY])]],
    "relationship-harm": [
        [lines(samples.RESPONSE), lines(samples.JUDGED)],
        [lines(samples.SEQUENTIAL), lines(samples.JUDGED | {"id": "v1::turn_1"})],
    ],
    "label-studio": [
        [as_json(samples.LABEL_STUDIO)],
        [as_json([FLAT, FLAT | {"annotator": 2}]), as_csv([FLAT.keys(), FLAT.values()])],
    ],
    "mturk": [[samples.MTURK.encode()]],
    "companion": [[as_csv(COMPANION)]],
    "dialogue": [[b"Saved\nUser: Hi\nAI: Yo\n---\nUser: Bye\n**Bot:** Bye\n"]],
}


def mutated(content, chance):
    """The file with a few values replaced by odd ones, or removed."""
    if content.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            entries = {name: archive.read(name) for name in archive.namelist()}
        name = chance.choice(sorted(entries))
        return zipped(entries | {name: mutated(entries[name], chance)})
    if content.startswith(b"<"):
        spot = chance.choice(list(re.finditer(rb'(?<=")[^"<> ]+(?=")|(?<=>)[^<]+', content)))
        odd = chance.choice(
            [b"", b"0", b"-1", b"9999999999", b"ZZZ1", b"A0", b"e", b"1e999", b"A9:B1"]
        )
        return content[: spot.start()] + odd + content[spot.end() :]
    with suppress(ValueError):
        return lines(*_changed([json.loads(line) for line in content.splitlines()], chance))
    with suppress(ValueError, csv.Error):
        rows = _changed(list(csv.reader(io.StringIO(content.decode()))), chance)
        return as_csv(row if isinstance(row, list) else [row] for row in rows)
    spot = chance.randrange(len(content))
    return content[:spot] + chance.randbytes(1) + content[spot + 1 :]


def _changed(value, chance):
    for _ in range(chance.randint(1, 3)):
        if spots := list(_spots(value)):
            holder, key = chance.choice(spots)
            holder[key] = json.loads(json.dumps(chance.choice(ODD)))
            if chance.random() < 0.2:
                del holder[key]
    return value


def _spots(value):
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    )
    for key in keys:
        yield value, key
        yield from _spots(value[key])
