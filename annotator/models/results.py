"""What jobs have worked out from a study. It is only a cache: any row may be deleted."""

from django.db import models

from annotator.models.files import unguessable_name
from annotator.models.studies import Study


class Result(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="results", db_index=False)
    name = models.CharField(max_length=64)
    # A digest of all that must be unchanged for it to be of any use.
    frame = models.CharField(max_length=64)
    # Which ratings it has seen, as JSON.
    stamp = models.TextField()
    file = models.FileField(upload_to=unguessable_name)
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        indexes = [models.Index(fields=["study", "name"], name="result_name")]
