"""Fill in and send a page's form as a browser would, hidden fields included."""

from dataclasses import dataclass, field
from html import unescape
from html.parser import HTMLParser
from urllib.parse import urljoin

from django.contrib.auth.models import User
from django.test import Client

from harness.accounts import team


@dataclass
class Form:
    client: Client
    url: str
    values: dict = field(default_factory=dict)
    # Each button's label, with the name and value that it adds.
    buttons: dict = field(default_factory=dict)
    radios: list = field(default_factory=list)

    def send(self, button=None, client=None, **typed):
        """A value of None unticks a box."""
        data = self.values | self.buttons.get(button, {}) | typed
        given = {name: value for name, value in data.items() if value is not None}
        return (client or self.client).post(self.url, given, follow=True)


class Forms(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.client, self.url = page.client, page.wsgi_request.get_full_path()
        self.found, self.open, self.text = [], {}, ""
        self.feed(page.text)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag == "form":
            self.found.append(Form(self.client, urljoin(self.url, given.get("action", ""))))
        elif tag in ("textarea", "button", "select"):
            self.open, self.text = given, ""
        elif tag == "datalist":
            self.open = {}
        elif tag == "option" and self.open:
            if "selected" in given or self.open["name"] not in self.found[-1].values:
                self.found[-1].values[self.open["name"]] = given.get("value", "")
        elif tag == "input" and given.get("type") == "radio":
            self.found[-1].radios.append(given["name"])
        elif tag == "input" and given.get("type") == "checkbox":
            if "checked" in given:
                self.found[-1].values.setdefault(given["name"], []).append(given.get("value", "on"))
        elif tag == "input" and given.get("type") != "file":
            self.found[-1].values[given["name"]] = given.get("value") or ""

    def handle_data(self, data):
        self.text += data

    def handle_endtag(self, tag):
        if tag == "textarea":
            self.found[-1].values[self.open["name"]] = self.text.removeprefix("\n").replace("\n", "\r\n")
        elif tag == "button":
            adds = {self.open["name"]: self.open.get("value", "")} if "name" in self.open else {}
            self.found[-1].buttons[self.text.strip()] = adds


def forms_on(page, button):
    return [form for form in Forms(page).found if button in form.buttons]


def form_on(page, button):
    return forms_on(page, button)[0]


def press(page, button, **typed):
    return form_on(page, button).send(button, **typed)


def words(page):
    return " ".join(unescape(page.text).split())


def signed_in(name, access):
    user = User(username=name)
    team.add(user, access)
    client = Client()
    client.force_login(user)
    return client
