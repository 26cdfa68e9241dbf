from django.contrib.auth import views as auth
from django.urls import include, path

from harness.accounts import views as accounts
from harness.accounts.access import needs
from harness.accounts.models import Access
from harness.jobs import views as jobs
from harness.llm import views as llm
from harness.skills import views as skills
from harness.trash import views as trash
from harness.webhook import views as webhook

urlpatterns = [
    # Before the agents' routes, whose last one takes all else under /api/.
    path("api/v1/", include("benchmarks.api.urls")),
    path("", include("agents.urls")),
    path("setup/<str:token>/", accounts.setup, name="setup"),
    path("login/", accounts.SignIn.as_view(), name="login"),
    path("healthz", jobs.health, name="health"),
    path("logout/", needs(Access.VIEWER)(auth.LogoutView.as_view()), name="logout"),
    path("account/", accounts.account, name="account"),
    path("account/tokens/<int:pk>/revoke/", accounts.revoke_token, name="revoke_token"),
    path("settings/people/", accounts.people, name="people"),
    path("settings/people/<int:pk>/", accounts.person, name="person"),
    path("settings/webhook/", webhook.edit, name="webhook"),
    path("settings/prices/", llm.prices, name="prices"),
    path("settings/prices/<int:pk>/delete/", llm.delete_price, name="delete_price"),
    path("jobs/", jobs.index, name="jobs"),
    path("jobs/workers/", jobs.workers, name="workers"),
    path("jobs/<int:pk>/", jobs.detail, name="job"),
    path("jobs/<int:pk>/status/", jobs.status, name="job_status"),
    path("jobs/<int:pk>/cancel/", jobs.cancel, name="cancel_job"),
    path("jobs/<int:pk>/retry/", jobs.retry, name="retry_job"),
    path("deleted/<slug:kind>/<int:pk>/restore/", trash.restore, name="restore"),
    path("deleted/<slug:kind>/<int:pk>/erase/", trash.erase, name="erase"),
    path("settings/", llm.providers, name="settings"),
    path("settings/providers/<int:pk>/delete/", llm.delete_provider, name="delete_provider"),
    path("settings/test/", llm.test_model, name="test_model"),
    path("settings/skills/<slug:name>/", skills.edit, name="skill"),
    path("", include("benchmarks.urls")),
]
