"""Django's templates, with a page's data freed as soon as it is rendered.

A template's context refers to itself, so it and all that it holds would wait for the garbage collector,
which then stops every tenth page or so for longer than the page takes.
"""

from typing import Any

from django.http import HttpRequest
from django.template.backends import django as backend
from django.template.context import make_context
from django.utils.safestring import SafeString


class Template(backend.Template):
    def render(self, context: Any = None, request: HttpRequest | None = None) -> SafeString:
        whole: Any = make_context(context, request)
        try:
            return self.template.render(whole)
        finally:
            whole.dicts.clear()


class Templates(backend.DjangoTemplates):
    def get_template(self, template_name: str) -> Template:
        return Template(super().get_template(template_name).template, self)
