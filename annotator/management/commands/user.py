from argparse import ArgumentParser
from typing import Any

from annotator.management.base import GoldlabelCommand
from annotator.models import Role
from annotator.workflows import installation, people, tokens
from annotator.workflows.studies import find_study


class Command(GoldlabelCommand):
    help = "Give a person a role in a study, and print their one-time sign-in link."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--study", required=True)
        parser.add_argument("--role", required=True, choices=Role.values)
        parser.add_argument("--token", action="store_true", help="print an API token instead")

    def handle(self, *, name: str, role: str, token: bool, **options: Any) -> None:
        installation.prepare()
        study = find_study(options["study"])
        user = people.account_named(name)
        imported = study.raters.filter(name=name, kind="human", user=None).exists()
        member = people.add_member(study, user, role, same_person=True)
        if imported and member.name == name:
            self.tell(f"The study has imported ratings by {name}. They count as this person's.")
        secret = (
            tokens.api_token(user) if token else installation.address() + tokens.sign_in_path(user)
        )
        self.stdout.write(secret)
