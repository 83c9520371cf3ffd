"""Files that pass through the browser. Their bytes are in Django's default storage."""

from django.db import models

from annotator.models.studies import Study, new_uid


def _unguessable(instance: models.Model, filename: str) -> str:
    return f"{instance._meta.model_name}s/{new_uid()}"


class Upload(models.Model):
    """A file that waits for its import to be confirmed."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="uploads")
    name = models.TextField()
    file = models.FileField(upload_to=_unguessable)
    created = models.DateTimeField(auto_now_add=True)


class Release(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="releases")
    file = models.FileField(upload_to=_unguessable)
    items = models.PositiveIntegerField()
    items_with_gold = models.PositiveIntegerField()
    created = models.DateTimeField(auto_now_add=True)
