"""Sending a file."""

from django.http import HttpResponse
from django.utils.http import content_disposition_header


def attachment(content: str | bytes, name: str, kind: str) -> HttpResponse:
    if isinstance(content, str):
        # Without the mark, Excel reads a CSV file in the machine's legacy code page.
        content = content.encode("utf-8-sig" if kind == "text/csv" else "utf-8", "replace")
        kind += "; charset=utf-8"
    headers = {"Content-Disposition": content_disposition_header(True, name) or ""}
    return HttpResponse(content, kind, headers=headers)
