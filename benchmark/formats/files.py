"""A user's file, and its text in whatever encoding it was saved."""

import codecs
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from benchmark.errors import InputError, Place

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_NOT_TEXT = {
    b"PK\x03\x04": "a zip archive or an Excel workbook",
    b"\xd0\xcf\x11\xe0": "an Excel workbook",
    b"\x1f\x8b": "compressed with gzip",
    b"PAR1": "a Parquet file",
    b"%PDF": "a PDF",
}


@dataclass(frozen=True)
class Source:
    name: str
    content: bytes

    @classmethod
    def open(cls, path: Path) -> Self:
        try:
            return cls(str(path), path.read_bytes())
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}.") from None

    def text(self) -> str:
        for start, kind in _NOT_TEXT.items():
            if self.content.startswith(start):
                raise InputError(f"{self.name}: this is {kind}. Save it as CSV or JSON Lines.")
        encoding = self._encoding()
        try:
            return self.content.decode(encoding)
        except UnicodeDecodeError as error:
            place = Place(self.name, self.content.count(b"\n", 0, error.start) + 1)
            raise InputError(f"{place}: this is not {encoding} text. Save it as UTF-8.") from None

    def _encoding(self) -> str:
        for mark, encoding in _MARKS:
            if self.content.startswith(mark):
                return encoding
        head = self.content[:200]
        if head.count(0) * 3 > len(head):
            return "utf-16-le" if head[1::2].count(0) > head[::2].count(0) else "utf-16-be"
        # Windows-1252 text is all but never valid UTF-8, so a file in which most of the other
        # characters do decode is damaged UTF-8, and reading it as Windows-1252 would garble it.
        good = self.content.decode("utf-8", "ignore")
        bad_bytes = len(self.content) - len(good.encode())
        good_characters = len(good) - len(good.encode("ascii", "ignore")) if bad_bytes else 0
        return "cp1252" if bad_bytes > good_characters else "utf-8"
