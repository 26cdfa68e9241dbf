import os
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import dj_database_url

from harness.errors import RatchetError
from harness.home import open_home, secret_key


def choice(variable: str, *allowed: str) -> str:
    """The first is the default."""
    value = os.environ.get(variable, "").strip().lower() or allowed[0]
    if value not in allowed:
        raise RatchetError(f"{variable} must be {' or '.join(allowed)}.")
    return value


PACKAGE = Path(__file__).resolve().parent
# A wheel carries templates/ and static/ inside this package; a checkout has them beside it.
ASSETS = PACKAGE if (PACKAGE / "templates").is_dir() else PACKAGE.parent

HOME = open_home()
SECRET_KEY = secret_key(HOME)
DEBUG = False
ALLOWED_HOSTS = [
    "localhost",
    "127.0.0.1",
    "[::1]",
    *os.environ.get("RATCHET_HOSTS", "").replace(",", " ").split(),
]

# The address of a proxy that serves Ratchet to others. With https, everything that needs it is switched on.
PUBLIC_URL = urlsplit(os.environ.get("RATCHET_URL", ""))
if PUBLIC_URL.hostname:
    ALLOWED_HOSTS.append(PUBLIC_URL.hostname)
    CSRF_TRUSTED_ORIGINS = [f"{PUBLIC_URL.scheme}://{PUBLIC_URL.netloc}"]
if PUBLIC_URL.scheme == "https":
    SECURE_SSL_REDIRECT = True
    SESSION_COOKIE_SECURE = True
    CSRF_COOKIE_SECURE = True
    SECURE_HSTS_INCLUDE_SUBDOMAINS = True
    SECURE_HSTS_PRELOAD = True
    SECURE_HSTS_SECONDS = 30 * 24 * 3600
    SECURE_REDIRECT_EXEMPT = ["^healthz$"]

INSTALLED_APPS = [
    "harness",
    "agents",
    "benchmarks",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "django_htmx",
    "django_q",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "harness.middleware.ContentSecurityPolicy",
    "harness.middleware.ApiShortcut",
    "harness.middleware.RefuseNul",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "harness.middleware.SignInRequired",
    "harness.middleware.RoleRequired",
    "benchmarks.views.former_names.FollowRenames",
    "harness.middleware.FormsCountOnce",
    "harness.middleware.ExplainErrors",
]

ROOT_URLCONF = "harness.urls"
FORM_RENDERER = "harness.forms.Renderer"
TEMPLATES = [
    {
        "BACKEND": "harness.template_backend.Templates",
        "NAME": "django",
        "DIRS": [ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
            "builtins": ["harness.templatetags.display", "django.contrib.humanize.templatetags.humanize"],
        },
    }
]

STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS / "static"]
WHITENOISE_USE_FINDERS = True

database: dict[str, Any]
url = os.environ.get("DATABASE_URL")
if url:
    database = dict(dj_database_url.parse(url))
else:
    database = {"ENGINE": "django.db.backends.sqlite3", "NAME": HOME / "ratchet.sqlite3"}
if database["ENGINE"].endswith("sqlite3"):
    # Without IMMEDIATE, a transaction that reads and then writes fails at once when another process writes.
    database["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        # Python's 128 are used up by four pages, and each query is then parsed and planned again.
        "cached_statements": 512,
        "init_command": "PRAGMA journal_mode=WAL;PRAGMA synchronous=NORMAL",
    }
elif database["ENGINE"].endswith("postgresql"):
    # Without these, a server that vanishes holds a thread for a quarter of an hour or more.
    timeouts = {"connect_timeout": 10, "keepalives_idle": 30, "tcp_user_timeout": 30_000}
    database["OPTIONS"] = timeouts | database.get("OPTIONS", {})
DATABASES = {"default": database | {"CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

# django-q2 only delivers "look at job N". Leases, attempts and recovery are in harness.jobs, because its
# own lease is never renewed. So `retry` is set out of reach, and a second delivery is harmless.
Q_CLUSTER = {
    "name": "ratchet",
    "orm": "default",
    "workers": int(os.environ.get("RATCHET_WORKERS", 3)),
    "timeout": 3600,
    "retry": 4 * 3600,
    "queue_limit": 1,
    "bulk": 1,
    "poll": 0.1,
    "guard_cycle": 0.25,
    "ack_failures": True,
    "save_limit": -1,
    "recycle": 100_000,
    "catch_up": False,
    "log_level": "ERROR",
}

LOGIN_URL = "login"
LOGIN_REDIRECT_URL = "home"
LOGOUT_REDIRECT_URL = "login"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
# Cookies ignore ports, so Django's default names would collide with other apps on localhost.
SESSION_COOKIE_NAME = "ratchet_session"
CSRF_COOKIE_NAME = "ratchet_csrf"

# Uploads do not count towards this. It is the limit on an API request, and on a form's text.
DATA_UPLOAD_MAX_MEMORY_SIZE = 4 * 2**20

TIME_ZONE = "UTC"
USE_I18N = False

LOG_FORMAT = choice("RATCHET_LOG_FORMAT", "text", "json")
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "text": {"()": "harness.secrets.ScrubbingFormatter"},
        "json": {"()": "harness.logs.JsonFormatter"},
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": LOG_FORMAT}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"level": "ERROR"},
        "ratchet.requests": {"level": choice("RATCHET_LOG_LEVEL", "warning", "info").upper()},
        "django-q": {"handlers": ["stderr"], "propagate": False},
        "waitress.queue": {"level": "ERROR"},
    },
}
