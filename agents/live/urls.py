from django.urls import path

from agents.live.views import (
    api_base,
    chat,
    exports,
    keys,
    metrics,
    openai_api,
    own_code_api,
    pages,
    replies,
    reply,
    responses_api,
    rules,
)

api_urls = [
    path("v1/chat/completions", openai_api.chat_completions),
    path("v1/responses", responses_api.responses),
    path("v1/models", openai_api.models),
    path("v1/models/<path:model_id>", openai_api.model),
    path("api/agents/<str:name>/prompt", own_code_api.prompt),
    path("api/agents/<str:name>/replies", own_code_api.replies),
    path("api/replies/<path:public_id>/feedback", own_code_api.feedback),
    path("api/agents/<str:name>/conversations/<path:key>", own_code_api.conversation),
    path("metrics", metrics.metrics, name="metrics"),
    path("v1/<path:rest>", api_base.not_found),
    path("api/<path:rest>", api_base.not_found),
]

# Under agents/<name>/.
urlpatterns = [
    path("live/", pages.live, name="live"),
    path("live/weights/", pages.reweight, name="reweight"),
    path("live/cycle/", pages.run_cycle, name="run_cycle"),
    path("live/v<int:number>/merge/", pages.merge_trial, name="merge_trial"),
    path("live/score/", pages.score_again, name="score_again"),
    path("live/settings/", rules.settings, name="live_settings"),
    path("live/settings/draft/", rules.draft_dimensions, name="draft_dimensions"),
    path("live/summary.md", exports.export_summary, name="export_summary"),
    path("live/workspace/", exports.export_workspace, name="export_workspace"),
    path("connect/", keys.connect, name="connect"),
    path("keys/<int:pk>/revoke/", keys.revoke, name="revoke_key"),
    path("chat/", chat.new_chat, name="new_chat"),
    path("chat/<slug:key>/", chat.chat, name="chat"),
    path("replies/", replies.index, name="replies"),
    path("replies/export/", replies.export, name="export_replies"),
    path("replies/<int:pk>/", reply.detail, name="reply"),
    path("replies/<int:pk>/conversation/", reply.conversation, name="conversation"),
    path("replies/<int:pk>/footer/", reply.footer, name="reply_footer"),
    path("replies/<int:pk>/rate/", reply.rate, name="rate"),
    path("replies/<int:pk>/erase/", reply.erase_conversation, name="erase_conversation"),
    path("v<int:number>/imported-scores/", replies.imported, name="imported_scores"),
]
