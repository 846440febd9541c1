"""Django settings. Everything a user may change comes from the environment."""

from datetime import timedelta
from pathlib import Path
from typing import Any

import django_stubs_ext
import platformdirs

from swarmstudio import environment, secret_key
from swarmstudio.database.config import database_in
from swarmstudio.sign_on import config as sign_on

django_stubs_ext.monkeypatch()

DATA_DIR = (
    Path(environment.text("SWARMSTUDIO_DATA") or platformdirs.user_data_dir("swarmstudio")).expanduser().resolve()
)
DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)

SECRET_KEY = environment.text("SWARMSTUDIO_SECRET_KEY") or secret_key.stored_in(DATA_DIR)
PUBLIC_URL = environment.origin("SWARMSTUDIO_URL")
PROXIES = environment.optional_count("SWARMSTUDIO_PROXIES")
REDIS_URL = environment.redis_url("REDIS_URL")
LEASE_SECONDS = environment.seconds("SWARMSTUDIO_LEASE_SECONDS", default=15)
DOCUMENTS_MB = environment.count("SWARMSTUDIO_DOCUMENTS_MB", default=1000)
MAX_REQUESTS_A_SECOND = environment.count("SWARMSTUDIO_MAX_REQUESTS_A_SECOND", default=100)
MAX_UNFINISHED_RUNS = environment.count("SWARMSTUDIO_MAX_UNFINISHED_RUNS", default=500)
FILE_QUOTA_MB = environment.count("SWARMSTUDIO_FILE_QUOTA_MB", default=2000)
GUEST_FILE_QUOTA_MB = environment.count("SWARMSTUDIO_GUEST_FILE_QUOTA_MB", default=100)
TRACE_QUIET_SECONDS = environment.seconds("SWARMSTUDIO_TRACE_QUIET_SECONDS", default=300)
DEBUG = environment.text("SWARMSTUDIO_DEBUG") == "1"

INSTALLED_APPS = [
    "swarmstudio",
    "swarmstudio.accounts",
    "swarmstudio.content",
    "swarmstudio.jobs",
    "swarmstudio.sign_on",
    "swarmstudio.submissions",
    "designer",
    "designer.connections",
    "designer.documents",
    "designer.encoder",
    "designer.toolshed",
    "runs",
    "runs.chat",
    "runs.evals",
    "runs.guests",
    "runs.metrics",
    "runs.notifications",
    "runs.proposals",
    "runs.review",
    "runs.routing",
    "runs.traces",
    "runs.triggers",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "axes",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "csp.middleware.CSPMiddleware",
    "swarmstudio.web.middleware.StaticFiles",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "swarmstudio.submissions.middleware.LoginRequired",
    "swarmstudio.web.middleware.FairShare",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "swarmstudio.web.middleware.ExplainRefusals",
    "swarmstudio.submissions.middleware.FreshPages",
    "swarmstudio.accounts.lockout.RememberBrowser",
    "axes.middleware.AxesMiddleware",
    "swarmstudio.submissions.middleware.ActOnce",
]

ROOT_URLCONF = "swarmstudio.urls"
ASGI_APPLICATION = "swarmstudio.asgi.application"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"
USE_I18N = False

# Pages and their files

# The wheel carries templates/ and static/ inside the package; a checkout has them beside it.
_PACKAGE = Path(__file__).resolve().parent
_ASSETS = _PACKAGE if (_PACKAGE / "static").is_dir() else _PACKAGE.parent

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "runs.inspector.views.needs_you.count_for_the_nav",
            ],
        },
    },
]
FORM_RENDERER = "swarmstudio.web.forms.Renderer"

STATIC_URL = "/static/"
STATICFILES_DIRS = [_ASSETS / "static"] if _ASSETS != _PACKAGE else []
WHITENOISE_USE_FINDERS = True
WHITENOISE_MAX_AGE = 0

# Room for the largest team file or task once a form has percent-encoded it.
DATA_UPLOAD_MAX_MEMORY_SIZE = 8 * 1024 * 1024
DATA_UPLOAD_MAX_NUMBER_FIELDS = 10_000

# Database, broker and channel layer

DATABASES = {"default": database_in("DATABASE_URL", default=DATA_DIR / "studio.sqlite3")}

CHANNEL_LAYERS: dict[str, dict[str, Any]] = {
    "default": (
        {"BACKEND": "channels_redis.pubsub.RedisPubSubChannelLayer", "CONFIG": {"hosts": [REDIS_URL]}}
        if REDIS_URL
        else {"BACKEND": "channels.layers.InMemoryChannelLayer"}
    )
}

CELERY_BROKER_URL = REDIS_URL or "memory://localhost"
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
# A request must not wait for a broker that is down: the sweeper sends its run later.
CELERY_BROKER_TRANSPORT_OPTIONS = (
    {"max_retries": 0, "socket_connect_timeout": 2, "socket_timeout": 5} if REDIS_URL else {}
)
CELERY_BROKER_TRANSPORT = None if REDIS_URL else "swarmstudio.broker:MemoryTransport"
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_HIJACK_ROOT_LOGGER = False

# Who gets in

LOGIN_URL = "/login/"
LOGIN_REDIRECT_URL = "/"
CSRF_FAILURE_VIEW = "swarmstudio.submissions.kept.csrf_failure"
LOGOUT_REDIRECT_URL = LOGIN_URL
SIGN_ON = sign_on.read()
PASSWORDS = sign_on.passwords_are_on(SIGN_ON)
AUTHENTICATION_BACKENDS = sign_on.backends(SIGN_ON, PASSWORDS)
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]

AXES_CLIENT_IP_CALLABLE = "swarmstudio.accounts.lockout.client_address"
AXES_FAILURE_LIMIT = "swarmstudio.accounts.lockout.failure_limit"
AXES_COOLOFF_TIME = timedelta(minutes=5)
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_LOCKOUT_TEMPLATE = "accounts/locked.html"
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_DISABLE_ACCESS_LOG = True

# Cookies are shared by every port of a host, so another Django site on localhost must not end this login.
SESSION_COOKIE_NAME = "swarmstudio_session"

ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *environment.hosts("SWARMSTUDIO_HOSTS")]
if PUBLIC_URL:
    ALLOWED_HOSTS.append(environment.host_of(PUBLIC_URL))
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
if PUBLIC_URL.startswith("https://"):
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_REDIRECT_EXEMPT = [r"^healthz$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "script-src": ["'self'"],
        "style-src": ["'self'", "'unsafe-inline'"],
        "img-src": ["'self'", "data:", "blob:"],
        "object-src": ["'none'"],
        "base-uri": ["'none'"],
        "form-action": ["'self'"],
        "frame-ancestors": ["'none'"],
    }
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"django": {"handlers": [], "level": "WARNING"}, "django.request": {"level": "ERROR"}},
}
