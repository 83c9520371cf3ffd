"""Tables and their constraints."""

from annotator.models.accounts import OutsideAccount, Token
from annotator.models.files import GoldCopy, Release, Upload
from annotator.models.fillings import Filling
from annotator.models.installation import FilePart, Installation, StoredFile
from annotator.models.jobs import Job, ModelAddress, PaidCall
from annotator.models.people import Rater, Role
from annotator.models.queue import Assignment, Cursor, Entry, Population, Round
from annotator.models.results import Result
from annotator.models.studies import Batch, SchemeVersion, Study
from annotator.models.team import (
    Activity,
    Comment,
    Consent,
    ConsentText,
    Inquiry,
    KnownItem,
    Submission,
)
from annotator.models.transcripts import (
    WHOLE,
    Exposure,
    Rating,
    Transcript,
    record_turn,
    stored_turn,
)

__all__ = [
    "WHOLE",
    "Activity",
    "Assignment",
    "Batch",
    "Comment",
    "Consent",
    "ConsentText",
    "Cursor",
    "Entry",
    "Exposure",
    "FilePart",
    "Filling",
    "GoldCopy",
    "Inquiry",
    "Installation",
    "Job",
    "KnownItem",
    "ModelAddress",
    "OutsideAccount",
    "PaidCall",
    "Population",
    "Rater",
    "Rating",
    "Release",
    "Result",
    "Role",
    "Round",
    "SchemeVersion",
    "StoredFile",
    "Study",
    "Submission",
    "Token",
    "Transcript",
    "Upload",
    "record_turn",
    "stored_turn",
]
