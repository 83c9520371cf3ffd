"""Made-up items for load: 1.55 kB of text each, with a judge's flags and simulated ratings."""

import json
import os
import random
import re

_WORDS = "the a of and to reply model asks plan help would could never about people garden river"
_FILLER = " ".join(random.Random(0).choices(_WORDS.split(), k=50_000))
PROMPT_BYTES, REPLY_BYTES = 350, 1200


def flags(count=5):
    return [f"flag_{n}" for n in range(count)]


def scheme(count=5):
    labels = [{"name": name, "type": "flag", "group": "Outcome"} for name in flags(count)]
    return json.dumps({"name": "load", "labels": labels})


def item_on(text):
    """The number of the item that a page shows."""
    found = re.search(r"Item number (\d+)\.", text)
    return found and int(found[1])


def records(count, first=0, flag_count=5, raters=0):
    rng, names = random.Random(first), flags(flag_count)

    def text(opening, length):
        at = rng.randrange(len(_FILLER) - length)
        return (opening + _FILLER[at : at + length])[:length]

    def said(truth, slip):
        return {name: value != (rng.random() < slip) for name, value in truth.items()}

    for n in range(first, first + count):
        truth = {name: rng.random() < 0.2 for name in names}
        people = [
            {"rater": f"simulated-{k}", "kind": "simulated", "answers": said(truth, 0.05)}
            for k in range(raters)
        ]
        yield {
            "prompt_id": str(n),
            "model": f"model-{n % 2}",
            "messages": [
                {"role": "user", "content": text(f"Item number {n}. ", PROMPT_BYTES)},
                {"role": "assistant", "content": text(f"Reply {n}. ", REPLY_BYTES)},
            ],
            "ratings": [{"rater": "judge", "kind": "judge", "answers": said(truth, 0.1)}, *people],
        }


def write(path, rows):
    with path.open("w") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)
        # Else the system would write it in the middle of whatever is timed next.
        file.flush()
        os.fsync(file.fileno())
    return path
