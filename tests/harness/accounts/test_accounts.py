import pytest
from django.contrib.auth.models import User
from django.test import Client

from harness.accounts.owner import setup_path

pytestmark = pytest.mark.django_db
ACCOUNT = {"username": "ada", "password1": "correct horse", "password2": "correct horse"}


def test_the_link_creates_the_owner_and_works_once(client):
    path = setup_path()
    assert client.post(path, ACCOUNT).url == "/"
    assert client.get("/").status_code == 200
    client.post(path, ACCOUNT | {"username": "eve"})
    assert [user.username for user in User.objects.filter(is_superuser=True)] == ["ada"]
    assert setup_path() is None


def test_a_guessed_link_creates_nothing(client):
    client.post("/setup/guess/", ACCOUNT)
    assert not User.objects.exists()


def sign_in(client, password, name="ada", address="127.0.0.1"):
    return client.post("/login/", {"username": name, "password": password}, REMOTE_ADDR=address).status_code


def test_guessing_is_throttled_without_locking_the_owner_out(client, command):
    User.objects.create_user("ada", password="correct horse")
    assert [sign_in(client, "guess") for _ in range(6)] == [200] * 5 + [429]
    assert sign_in(client, "correct horse") == 429
    assert sign_in(client, "correct horse", address="127.0.0.2") == 302
    assert [sign_in(client, "guess", f"name{n}", "127.0.0.3") for n in range(31)][-2:] == [200, 429]
    assert sign_in(client, command("reset_password", "ada")["password"]) == 302
    assert "ada" in command("reset_password", "nobody")["error"]


def test_the_owner_adds_promotes_resets_and_removes_someone(owner):
    password, theirs = (
        owner.post("/settings/people/", {"username": "bo", "access": 1}).context["password"],
        Client(),
    )
    assert sign_in(theirs, password, "bo") == 302
    assert theirs.post("/new/").status_code == 403
    url = f"/settings/people/{User.objects.get(username='bo').pk}/"
    owner.post(url, {"access": 4})
    assert theirs.get("/settings/people/").status_code == 403
    owner.post(url, {"access": 2})
    assert theirs.post("/new/").status_code == 200
    owner.post(url, {"reset": "", "confirm": ""})
    assert theirs.get("/").status_code == 302
    owner.post(url, {"remove": "", "confirm": ""})
    assert (
        owner.post(f"/settings/people/{User.objects.get().pk}/", {"remove": "", "confirm": ""}).status_code
        == 404
    )
