import pytest
from django.contrib.auth.models import User
from django.test import Client

from harness.accounts import team
from harness.accounts.models import Access, Token


class Caller(Client):
    """Paths start after /api/v1, and a body is JSON."""

    def ask(self, path):
        return self.get(f"/api/v1{path}")

    def send(self, path, **body):
        return self.send_raw(path, body)

    def send_raw(self, path, body):
        return self.post(f"/api/v1{path}", body, content_type="application/json")


@pytest.fixture
def with_secret(transactional_db):
    return lambda secret: Caller(headers={"Authorization": f"Bearer {secret}"})


@pytest.fixture
def with_role(with_secret):
    def caller(access):
        user = User.objects.create(username=access.label.lower(), is_superuser=access == Access.OWNER)
        if access != Access.OWNER:
            team.set_access(user, access)
        return with_secret(Token.issue(user))

    return caller


@pytest.fixture
def caller(with_role):
    return with_role(Access.APPROVER)
