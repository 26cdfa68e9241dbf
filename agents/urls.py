from django.urls import URLPattern, URLResolver, include, path

from agents.live.urls import api_urls
from agents.logs import views as logs
from agents.otlp.views import export_traces
from agents.themes import views as themes
from agents.views import (
    activity,
    agents,
    code,
    drafts,
    files,
    playground,
    proposals,
    snapshots,
    traces,
    trust,
    vault,
    versions,
)

agent_urls: list[URLPattern | URLResolver] = [
    path("settings/", agents.settings, name="agent_settings"),
    path("settings/test/", agents.test_model, name="test_agent_model"),
    path("target/", code.target, name="target"),
    path("target/replays/", code.allow_replays, name="allow_replays"),
    path("mcp/", code.mcp, name="mcp"),
    path("policy/", agents.policy, name="policy"),
    path("delete/", agents.delete, name="delete_agent"),
    path("", include("agents.live.urls")),
    path("logs/", logs.index, name="logs"),
    path("logs/uploads/<int:pk>/", logs.preview, name="preview_logs"),
    path("logs/score/", logs.score, name="score_logs"),
    path("logs/<int:pk>/remove/", logs.remove, name="remove_logs"),
    path("themes/", themes.index, name="themes"),
    path("themes/find/", themes.find, name="find_themes"),
    path("judge/", trust.judge, name="judge"),
    path("judge/audits/<int:pk>/", trust.audit, name="audit"),
    path("judge/review/", trust.review, name="review"),
    path("files/", files.index, name="files"),
    path("files/edit/", files.edit, name="edit_file"),
    path("references/", files.attach, name="attach_reference"),
    path("references/<int:pk>/delete/", files.detach, name="detach_reference"),
    path("correct/", proposals.correct, name="correct"),
    path("replies/<int:pk>/correct/", proposals.correct, name="correct_reply"),
    path("vault/", vault.index, name="vault"),
    path("vault/<str:secret>/delete/", vault.delete, name="delete_secret"),
    path("snapshots/<int:pk>/", snapshots.preview, name="preview_snapshot"),
    path("v<int:number>/snapshot/", snapshots.export, name="export_snapshot"),
    path("playground/", playground.index, name="playground"),
    path("candidates/<int:pk>/", versions.candidate, name="candidate"),
    path("v<int:number>/", versions.detail, name="version"),
    path("v<int:number>/rollback/", versions.roll_back, name="rollback"),
]

urlpatterns = [
    path("v1/traces", export_traces),
    *api_urls,
    path("new/", agents.new, name="new_agent"),
    path("new/describe/", drafts.new, name="describe_agent"),
    path("new/drafts/<int:pk>/", drafts.review, name="review_draft"),
    path("agents/<slug:name>/", include(agent_urls)),
    path("activity/", activity.index, name="activity"),
    path("proposals/", proposals.index, name="proposals"),
    path("proposals/<int:pk>/", proposals.detail, name="proposal"),
    path("proposals/<int:pk>/approve/", proposals.approve, name="approve"),
    path("proposals/<int:pk>/reject/", proposals.reject, name="reject"),
    path("proposals/<int:pk>/override/", proposals.override, name="override"),
    path("traces/<int:pk>/", traces.detail, name="trace"),
    path("jobs/<int:pk>/traces/", traces.of_job, name="job_traces"),
]
