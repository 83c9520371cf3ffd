"""A file as a dataset, for the commands that need no study."""

from collections.abc import Callable
from pathlib import PurePath

from benchmark.answers import Codebook
from benchmark.dataset import Dataset
from benchmark.errors import InputError
from benchmark.formats import own
from benchmark.formats.drafting import account_of, draft_scheme, is_draft
from benchmark.formats.files import Source
from benchmark.formats.mapping import NO_MAPPING
from benchmark.formats.reading import load_records
from benchmark.formats.registry import open_file
from benchmark.scheme import Scheme
from benchmark.scheme_files import shipped_schemes
from benchmark.text import one_line


def dataset_in(
    source: Source, scheme: Scheme | None, tell: Callable[[str], object] = lambda message: None
) -> Dataset:
    """Without a scheme, one is drafted. Records answer a scheme that exists, so theirs is not."""
    if scheme is None:
        draft = draft_scheme([source])
        scheme = draft.scheme
        if is_draft(draft) and next(open_file(source, None, NO_MAPPING)).format is own.FORMAT:
            names = ", ".join(shipped_schemes())
            raise InputError(
                f"{source.name}: a records file needs --scheme: a file, or one of {names}."
            )
        tell(account_of(draft))
    codebook = Codebook((scheme,))
    try:
        loaded = load_records([source], codebook)
    except InputError as error:
        if not any(" --" in problem for problem in error.problems):
            raise
        raise InputError(
            f"{error}\nThose are options of `goldlabel import`. Import it first."
        ) from None
    for notice in loaded.notices:
        tell(one_line(notice))
    return Dataset(PurePath(source.name).name, codebook, loaded.records)
