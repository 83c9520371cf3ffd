import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import annotator.models.files
import annotator.models.installation
import annotator.models.studies


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Study",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=64, unique=True)),
                ("title", models.CharField(max_length=200)),
                ("salt", models.CharField(default=annotator.models.studies.new_uid, max_length=24)),
                ("scheme_version", models.PositiveIntegerField(default=1)),
                (
                    "adjudicate",
                    models.CharField(
                        choices=[("ties", "Ties only"), ("disagreements", "Every disagreement")],
                        default="ties",
                        max_length=16,
                    ),
                ),
                ("illustration", models.BooleanField(default=False)),
                ("analysis_json", models.TextField(default="{}")),
                ("arrangements_json", models.TextField(default="{}")),
                ("consent_version", models.PositiveIntegerField(default=0)),
                ("archived", models.BooleanField(default=False)),
                ("created", models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name="OutsideAccount",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="outside_accounts",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("issuer", models.CharField(max_length=500)),
                ("subject", models.CharField(max_length=255)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("issuer", "subject"), name="subject_once")
                ],
            },
        ),
        migrations.CreateModel(
            name="Installation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "secret",
                    models.CharField(
                        default=annotator.models.installation.new_secret, max_length=100
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="StoredFile",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=255, unique=True)),
                ("size", models.BigIntegerField(null=True)),
                ("created", models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name="ModelAddress",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=60, unique=True)),
                ("url", models.CharField(max_length=500)),
                ("key_variable", models.CharField(blank=True, max_length=100)),
            ],
        ),
        migrations.CreateModel(
            name="SchemeVersion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="scheme_versions",
                        to="annotator.study",
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("text", models.TextField()),
                ("created", models.DateTimeField(auto_now_add=True)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("study", "number"), name="scheme_number")
                ],
            },
        ),
        migrations.CreateModel(
            name="Batch",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="batches",
                        to="annotator.study",
                    ),
                ),
                ("description", models.TextField()),
                ("mapping", models.TextField(blank=True)),
                ("published", models.BooleanField(default=False)),
                ("abandoned", models.BooleanField(default=False)),
                ("heartbeat", models.DateTimeField(auto_now_add=True)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("published", False)),
                        fields=("study",),
                        name="one_batch_at_a_time",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Rater",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="raters",
                        to="annotator.study",
                    ),
                ),
                ("name", models.CharField(max_length=210)),
                ("kind", models.CharField(default="human", max_length=12)),
                ("pseudonym", models.CharField(max_length=210)),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="raters",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "role",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("rater", "Rater"),
                            ("adjudicator", "Adjudicator"),
                            ("researcher", "Researcher"),
                        ],
                        max_length=12,
                    ),
                ),
                ("stays_blind", models.BooleanField(default=True)),
                (
                    "stage",
                    models.CharField(
                        choices=[
                            ("new", "New"),
                            ("admitted", "Admitted"),
                            ("unqualified", "Unqualified"),
                        ],
                        default="new",
                        max_length=12,
                    ),
                ),
                ("paused", models.BooleanField(default=False)),
                ("set_aside", models.TextField(blank=True)),
                ("consented", models.PositiveIntegerField(default=0)),
                ("knows_version", models.PositiveIntegerField(default=0)),
                ("done", models.PositiveIntegerField(default=0)),
                ("done_today", models.PositiveIntegerField(default=0)),
                ("day_ends", models.DateTimeField(null=True)),
                ("unread_answers", models.PositiveIntegerField(default=0)),
                ("avoids_json", models.TextField(default="[]")),
                ("veil", models.BooleanField(null=True)),
                ("from_prolific", models.BooleanField(default=False)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("study", "name"), name="rater_name"),
                    models.UniqueConstraint(fields=("study", "pseudonym"), name="rater_pseudonym"),
                    models.UniqueConstraint(fields=("study", "user"), name="rater_user"),
                ],
            },
        ),
        migrations.CreateModel(
            name="Token",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("digest", models.CharField(max_length=64, unique=True)),
                (
                    "purpose",
                    models.CharField(
                        choices=[
                            ("first_account", "First Account"),
                            ("sign_in", "Sign In"),
                            ("reset", "Reset"),
                            ("invitation", "Invitation"),
                            ("api", "Api"),
                        ],
                        max_length=16,
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tokens",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "issuer",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="invitations",
                        to="annotator.study",
                    ),
                ),
                (
                    "role",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("rater", "Rater"),
                            ("adjudicator", "Adjudicator"),
                            ("researcher", "Researcher"),
                        ],
                        max_length=12,
                    ),
                ),
                ("uses_left", models.PositiveIntegerField(null=True)),
                ("expires", models.DateTimeField()),
                ("created", models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name="Upload",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="uploads",
                        to="annotator.study",
                    ),
                ),
                ("name", models.TextField()),
                ("file", models.FileField(upload_to=annotator.models.files.unguessable_name)),
                ("created", models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name="Release",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="releases",
                        to="annotator.study",
                    ),
                ),
                ("file", models.FileField(upload_to=annotator.models.files.unguessable_name)),
                ("items", models.PositiveIntegerField()),
                ("items_with_gold", models.PositiveIntegerField()),
                ("size", models.PositiveBigIntegerField()),
                ("terms_json", models.TextField()),
                ("created", models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name="GoldCopy",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="copies",
                        to="annotator.study",
                    ),
                ),
                ("name", models.TextField()),
                ("file", models.FileField(upload_to=annotator.models.files.unguessable_name)),
                ("summary", models.TextField()),
                ("created", models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name="Job",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="jobs",
                        to="annotator.study",
                    ),
                ),
                ("kind", models.CharField(max_length=20)),
                ("arguments", models.TextField(default="{}")),
                ("title", models.TextField()),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("running", "Running"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="waiting",
                        max_length=12,
                    ),
                ),
                ("ticket", models.CharField(blank=True, max_length=24)),
                ("starts", models.PositiveIntegerField(default=0)),
                ("heartbeat", models.DateTimeField(null=True)),
                ("cancel_asked", models.BooleanField(default=False)),
                ("done", models.PositiveIntegerField(default=0)),
                ("total", models.PositiveIntegerField(default=0)),
                ("outcome", models.TextField(blank=True)),
                ("created", models.DateTimeField(auto_now_add=True)),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("state__in", ["waiting", "running"])),
                        fields=["id"],
                        name="job_unfinished",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="PaidCall",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="paid_calls",
                        to="annotator.study",
                    ),
                ),
                ("work", models.CharField(max_length=64)),
                ("key", models.CharField(max_length=64)),
                ("reply", models.TextField()),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("study", "work", "key"), name="paid_once")
                ],
            },
        ),
        migrations.CreateModel(
            name="Result",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="results",
                        to="annotator.study",
                    ),
                ),
                ("name", models.CharField(max_length=64)),
                ("frame", models.CharField(max_length=64)),
                ("stamp", models.TextField()),
                ("file", models.FileField(upload_to=annotator.models.files.unguessable_name)),
                ("created", models.DateTimeField(auto_now_add=True)),
            ],
            options={
                "indexes": [models.Index(fields=["study", "name"], name="result_name")],
            },
        ),
        migrations.CreateModel(
            name="ConsentText",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="consent_texts",
                        to="annotator.study",
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("warning", models.TextField(blank=True)),
                ("text", models.TextField(blank=True)),
                ("created", models.DateTimeField(auto_now_add=True)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("study", "number"), name="consent_number")
                ],
            },
        ),
        migrations.CreateModel(
            name="FilePart",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "file",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="parts",
                        to="annotator.storedfile",
                    ),
                ),
                ("start", models.BigIntegerField()),
                ("content", models.BinaryField()),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("file", "start"), name="part_once")
                ],
            },
        ),
        migrations.CreateModel(
            name="Transcript",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="transcripts",
                        to="annotator.study",
                    ),
                ),
                (
                    "batch",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="annotator.batch"
                    ),
                ),
                ("key", models.CharField(max_length=24)),
                ("prompt_id", models.TextField()),
                ("model", models.TextField()),
                ("condition", models.TextField()),
                ("epoch", models.PositiveIntegerField()),
                ("cluster", models.TextField()),
                ("roles", models.TextField()),
                ("lengths", models.TextField()),
                ("meta", models.TextField()),
                ("messages", models.TextField()),
            ],
            options={
                "indexes": [
                    models.Index(
                        models.F("study"),
                        models.Func(
                            models.F("prompt_id"),
                            output_field=models.TextField(),
                            template="SUBSTR(%(expressions)s, 1, 100)",
                        ),
                        name="transcript_prompt",
                    )
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("study", "key"), name="transcript_key")
                ],
            },
        ),
        migrations.CreateModel(
            name="Round",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="rounds",
                        to="annotator.study",
                    ),
                ),
                (
                    "batch",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, to="annotator.batch"
                    ),
                ),
                ("number", models.IntegerField()),
                ("uid", models.TextField(default=annotator.models.studies.new_uid)),
                ("raters", models.PositiveIntegerField()),
                ("seed", models.BigIntegerField(default=0)),
                ("purpose", models.CharField(default="audit", max_length=12)),
                ("size", models.PositiveIntegerField(null=True)),
                ("per", models.TextField(blank=True)),
                ("where", models.TextField(default="{}")),
                ("same_prompts", models.BooleanField(default=False)),
                ("judge", models.TextField(blank=True)),
                ("picked", models.TextField(blank=True)),
                ("enlarged_from", models.TextField(default="[]")),
                ("hold_minutes", models.FloatField(default=30)),
                ("paused", models.BooleanField(default=False)),
                ("drawn", models.PositiveIntegerField(default=0)),
                ("offered_elsewhere", models.PositiveIntegerField(default=0)),
                ("created", models.DateTimeField(auto_now_add=True)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("study", "number"), name="round_number")
                ],
            },
        ),
        migrations.CreateModel(
            name="Submission",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "rater",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="submission",
                        to="annotator.rater",
                    ),
                ),
                ("prolific_study", models.CharField(blank=True, max_length=64)),
                ("session", models.CharField(blank=True, max_length=64)),
                ("code", models.CharField(blank=True, max_length=64)),
                ("ended", models.DateTimeField(null=True)),
                ("created", models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name="Activity",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="activity",
                        to="annotator.study",
                    ),
                ),
                (
                    "who",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="annotator.rater",
                    ),
                ),
                (
                    "about",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="annotator.rater",
                    ),
                ),
                ("text", models.TextField()),
                ("created", models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name="Consent",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "rater",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="consents",
                        to="annotator.rater",
                    ),
                ),
                (
                    "text",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="consents",
                        to="annotator.consenttext",
                    ),
                ),
                ("agreed", models.BooleanField()),
                ("created", models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name="Exposure",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "rater",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="exposures",
                        to="annotator.rater",
                    ),
                ),
                (
                    "transcript",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="annotator.transcript"
                    ),
                ),
                ("created", models.DateTimeField(auto_now_add=True)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("rater", "transcript"), name="exposed_once")
                ],
            },
        ),
        migrations.CreateModel(
            name="Filling",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "batch",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="annotator.batch"
                    ),
                ),
                (
                    "transcript",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="annotator.transcript"
                    ),
                ),
                ("cluster", models.TextField()),
                ("roles", models.TextField()),
                ("lengths", models.TextField()),
                ("meta", models.TextField()),
                ("messages", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="KnownItem",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="known_items",
                        to="annotator.study",
                    ),
                ),
                (
                    "transcript",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="known_items",
                        to="annotator.transcript",
                    ),
                ),
                ("turn", models.IntegerField(default=-1)),
                (
                    "use",
                    models.CharField(
                        choices=[
                            ("practice", "Practice, with feedback"),
                            ("test", "The qualifying test"),
                            ("check", "A hidden check"),
                            ("example", "An example in the guide"),
                            ("settled", "A settled calibration case"),
                        ],
                        max_length=12,
                    ),
                ),
                ("answers", models.TextField()),
                ("scheme_version", models.PositiveIntegerField()),
                ("explanation", models.TextField(blank=True)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("transcript", "turn"), name="known_once")
                ],
            },
        ),
        migrations.CreateModel(
            name="Inquiry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "rater",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="inquiries",
                        to="annotator.rater",
                    ),
                ),
                (
                    "transcript",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="annotator.transcript"
                    ),
                ),
                ("turn", models.IntegerField(default=-1)),
                (
                    "kind",
                    models.CharField(
                        choices=[("question", "Question"), ("flag", "Flag")], max_length=12
                    ),
                ),
                ("text", models.TextField(blank=True)),
                ("answer", models.TextField(blank=True)),
                ("closed", models.DateTimeField(null=True)),
                ("created", models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name="Rating",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="ratings",
                        to="annotator.study",
                    ),
                ),
                (
                    "batch",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="annotator.batch",
                    ),
                ),
                (
                    "transcript",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="ratings",
                        to="annotator.transcript",
                    ),
                ),
                (
                    "rater",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="ratings",
                        to="annotator.rater",
                    ),
                ),
                (
                    "round",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="ratings",
                        to="annotator.round",
                    ),
                ),
                ("turn", models.IntegerField(default=-1)),
                ("basis", models.CharField(blank=True, max_length=12)),
                ("mark", models.CharField(blank=True, max_length=12)),
                ("revision", models.PositiveIntegerField()),
                ("status", models.CharField(default="rated", max_length=12)),
                ("scheme_version", models.PositiveIntegerField()),
                ("answers", models.TextField(default="{}")),
                ("extra", models.TextField(default="{}")),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("batch__isnull", False)),
                        fields=["batch"],
                        name="rating_batch",
                    ),
                    models.Index(
                        condition=models.Q(("batch", None)),
                        fields=["study", "id"],
                        name="rating_live",
                    ),
                ],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("round__isnull", False)),
                        fields=("transcript", "rater", "round", "turn", "revision"),
                        name="rating_in_round",
                    ),
                    models.UniqueConstraint(
                        condition=models.Q(("round__isnull", True)),
                        fields=("transcript", "rater", "turn", "basis", "mark", "revision"),
                        name="rating_outside_rounds",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Population",
            fields=[
                (
                    "round",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="annotator.round",
                    ),
                ),
                ("undrawn", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="Entry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "round",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="entries",
                        to="annotator.round",
                    ),
                ),
                (
                    "transcript",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="entries",
                        to="annotator.transcript",
                    ),
                ),
                ("position", models.PositiveIntegerField()),
                ("wanted", models.PositiveIntegerField()),
                ("taken", models.PositiveIntegerField(default=0)),
                ("skips", models.PositiveIntegerField(default=0)),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("taken__lt", models.F("wanted"))),
                        fields=["round", "position"],
                        name="entry_unfilled",
                    )
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("round", "position"), name="entry_position"),
                    models.CheckConstraint(
                        condition=models.Q(("taken__lte", models.F("wanted"))),
                        name="entry_not_overfull",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Cursor",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "round",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="annotator.round",
                    ),
                ),
                (
                    "rater",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="annotator.rater"
                    ),
                ),
                ("position", models.PositiveIntegerField(default=0)),
                ("done", models.PositiveIntegerField(default=0)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("round", "rater"), name="one_cursor")
                ],
            },
        ),
        migrations.CreateModel(
            name="Assignment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "entry",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="assignments",
                        to="annotator.entry",
                    ),
                ),
                (
                    "rater",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="assignments",
                        to="annotator.rater",
                    ),
                ),
                (
                    "round",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="assignments",
                        to="annotator.round",
                    ),
                ),
                ("position", models.PositiveIntegerField()),
                ("wanted", models.PositiveIntegerField()),
                ("seat", models.PositiveIntegerField(null=True)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("held", "Held"),
                            ("rated", "Rated"),
                            ("skipped", "Skipped"),
                            ("lapsed", "Lapsed"),
                            ("set_aside", "Set Aside"),
                        ],
                        default="held",
                        max_length=12,
                    ),
                ),
                ("free_at", models.DateTimeField(null=True)),
                ("scheme_version", models.PositiveIntegerField()),
                ("started", models.DateTimeField(null=True)),
                ("seconds", models.FloatField(null=True)),
                ("distressing", models.BooleanField(db_default=False, default=False)),
                ("on_sheet", models.BooleanField(db_default=False, default=False)),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("free_at__isnull", False)),
                        fields=["round", "position"],
                        name="seat_may_be_free",
                    ),
                    models.Index(fields=["rater", "id"], name="assignment_history"),
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("entry", "seat"), name="seat_once"),
                    models.CheckConstraint(
                        condition=models.Q(("seat__lt", models.F("wanted"))), name="seat_exists"
                    ),
                    models.CheckConstraint(
                        condition=models.Q(
                            ("seat__isnull", False),
                            models.Q(("state__in", ["held", "rated"]), _negated=True),
                            _connector="OR",
                        ),
                        name="rating_needs_seat",
                    ),
                    models.UniqueConstraint(
                        condition=models.Q(("state", "lapsed"), _negated=True),
                        fields=("entry", "rater"),
                        name="person_once",
                    ),
                    models.UniqueConstraint(
                        condition=models.Q(("on_sheet", False), ("state", "held")),
                        fields=("rater", "state", "round"),
                        name="one_hold",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Comment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "entry",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="comments",
                        to="annotator.entry",
                    ),
                ),
                ("turn", models.IntegerField(default=-1)),
                (
                    "rater",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="comments",
                        to="annotator.rater",
                    ),
                ),
                ("text", models.TextField()),
                ("created", models.DateTimeField(auto_now_add=True)),
            ],
        ),
    ]
