"""Schemes as YAML or JSON text, and the ones that ship with Goldlabel."""

import json
import re
from collections.abc import Hashable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, ClassVar

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from benchmark.assets import FIXTURES
from benchmark.errors import InputError, Place, quoted
from benchmark.formats.files import Source
from benchmark.scheme import Scheme


@dataclass(frozen=True)
class SchemeFile:
    """A scheme with its text, which is kept so that the author's comments survive."""

    text: str
    scheme: Scheme


class _Loader(yaml.SafeLoader):
    """YAML 1.1 reads `no` as false and `007` as 7. Here, as in JSON, they are words."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {}  # type: ignore[misc]

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    problem = f"{quoted(key.value)} is given twice"
                    raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)


for _tag, _pattern in {
    "bool": "true|false|True|False",
    "int": "-?(0|[1-9][0-9]*)",
    "float": r"-?(0|[1-9][0-9]*)\.[0-9]+",
    "null": "null|~|",
    "merge": "<<",
}.items():
    _Loader.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(f"^({_pattern})$"), None)


@lru_cache(maxsize=128)
def parse_scheme(text: str, file: str = "scheme") -> SchemeFile:
    data = _load(text, file)
    if not isinstance(data, dict):
        raise InputError(f"{file}: a scheme is a mapping with a name and labels.")
    try:
        return SchemeFile(text, Scheme.model_validate(data))
    except ValidationError as error:
        details = error.errors()
        # A list whose every element is faulty is also reported as too short.
        details = [d for d in details if d["type"] != "too_short"] or details
        raise InputError(*(f"{file}: {_explain(detail, data)}" for detail in details)) from None


def _load(text: str, file: str) -> object:
    try:
        # JSON first: it may be indented with tabs, which YAML refuses.
        return json.loads(text)
    except (ValueError, RecursionError):
        pass
    try:
        return yaml.load(text, _Loader)  # noqa: S506 - a SafeLoader
    except yaml.MarkedYAMLError as error:
        row = error.problem_mark.line + 1 if error.problem_mark else None
        raise InputError(f"{Place(file, row)}: not valid YAML: {error.problem}.") from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise InputError(f"{file}: not valid YAML: {error}") from None


def _explain(detail: ErrorDetails, data: dict[str, Any]) -> str:
    path = [f"no. {step + 1}" if isinstance(step, int) else step for step in detail["loc"]]
    match detail["loc"]:
        case ("labels", int(index), *_) if isinstance(data["labels"], list):
            label = data["labels"][index]
            name = label.get("name") if isinstance(label, dict) else None
            path[:2] = [f"label {quoted(name) if name else index + 1}"]
    cause = {
        "extra_forbidden": "not a setting that schemes have",
        "missing": "this is required",
        "model_type": "this should be a mapping of settings",
        "tuple_type": "this should be a list",
        "too_short": "this cannot be empty",
    }.get(detail["type"], detail["msg"].removeprefix("Value error, "))
    return f"{', '.join(path)}: {cause}." if path else f"{cause}."


def shipped_schemes() -> dict[str, Path]:
    return {path.stem: path for path in sorted((FIXTURES / "schemes").glob("*.yaml"))}


def find_scheme(name_or_file: str) -> SchemeFile:
    shipped = shipped_schemes()
    path = shipped.get(name_or_file, Path(name_or_file))
    if not path.is_file():
        raise InputError(
            f"{name_or_file}: no such scheme file. The shipped schemes are {', '.join(shipped)}."
        )
    source = Source.open(path)
    return parse_scheme(source.text(), source.name)
