from django.http import HttpRequest, HttpResponseBase
from django.urls import re_path


def answer(request: HttpRequest) -> HttpResponseBase:
    # Not at the top: every job loads the URLs to link to its result, and should not wait for ninja.
    from benchmarks.api import app

    return app.answer(request)


urlpatterns = [re_path("", answer)]
