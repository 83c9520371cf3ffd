"""What an installation takes from its environment and its data folder."""

import os
import secrets
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

import dj_database_url
import platformdirs
from django.core.exceptions import ImproperlyConfigured


def home() -> Path:
    chosen = os.environ.get("GOLDLABEL_HOME")
    return (
        Path(chosen).expanduser().resolve() if chosen else platformdirs.user_data_path("goldlabel")
    )


def make_home() -> Path:
    home().mkdir(mode=0o700, parents=True, exist_ok=True)
    return home()


@cache
def secret_key() -> str:
    if given := os.environ.get("GOLDLABEL_SECRET_KEY"):
        return given
    path = make_home() / "secret-key"
    if not path.exists():
        # Moved into place whole, so that a kill cannot leave an empty key.
        with tempfile.NamedTemporaryFile("w", dir=path.parent, delete=False) as draft:
            draft.write(secrets.token_urlsafe(48))
        Path(draft.name).replace(path)
    return path.read_text().strip()


def database() -> dict[str, Any]:
    url = os.environ.get("GOLDLABEL_DATABASE_URL")
    if not url:
        return {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": home() / "goldlabel.sqlite3",
            "CONN_MAX_AGE": None,
            "OPTIONS": {
                # A deferred transaction that starts to write fails at once if another has.
                "transaction_mode": "IMMEDIATE",
                "timeout": 30,
                # FULL makes an acknowledged rating survive a power cut.
                "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
            },
        }
    try:
        config: dict[str, Any] = dict(dj_database_url.parse(url, conn_health_checks=True))
    except ValueError:
        config = {}
    if "postgresql" not in config.get("ENGINE", ""):
        raise ImproperlyConfigured(
            "GOLDLABEL_DATABASE_URL should look like postgresql://USER:PASSWORD@HOST:PORT/NAME. "
            "Leave it unset for SQLite."
        )
    config["CONN_MAX_AGE"] = None
    config["OPTIONS"] = {"connect_timeout": 10, **config.get("OPTIONS", {})}
    return config
