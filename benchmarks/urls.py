from django.urls import include, path

from benchmarks.views import (
    benchmarks,
    case_preview,
    cases,
    comparisons,
    evaluations,
    exports,
    imports,
    model_grid,
    proposals,
)

benchmark_urls = [
    path("", benchmarks.detail, name="benchmark"),
    path("health/", benchmarks.health_panel, name="benchmark_health"),
    path("models/", model_grid.detail, name="benchmark_models"),
    path("settings/", benchmarks.settings, name="benchmark_settings"),
    path("scorer/", benchmarks.scorer, name="scorer"),
    path("delete/", benchmarks.delete, name="delete_benchmark"),
    path("evaluate/", benchmarks.evaluate, name="evaluate"),
    path("improve/", benchmarks.improve, name="improve"),
    path("export/", exports.folder, name="export_benchmark"),
    path("cases.<slug:kind>", exports.cases, name="export_cases"),
    path("cases/", cases.index, name="cases"),
    path("cases/new/", cases.new, name="new_case"),
    path("cases/deal/", cases.deal_again, name="deal_again"),
]

urlpatterns = [
    path("import/", imports.agent, name="import_agent"),
    path("agents/<slug:name>/export/", exports.agent, name="export_agent"),
    path("agents/<slug:name>/uploads/<int:pk>/", case_preview.preview_cases, name="preview_cases"),
    path("evaluations/<int:pk>/results.<slug:kind>", exports.results, name="export_results"),
    path("agents/<slug:name>/compare/", comparisons.detail, name="compare"),
    path("checklist/", benchmarks.hide_checklist, name="hide_checklist"),
    path("example/", benchmarks.add_example, name="add_example"),
    path("agents/<slug:name>/new-benchmark/", imports.new_benchmark, name="new_benchmark"),
    path("agents/<slug:name>/benchmarks/<slug:slug>/", include(benchmark_urls)),
    path("agents/<slug:name>/design-benchmark/", benchmarks.design, name="design_benchmark"),
    path("agents/<slug:name>/propose/", proposals.new, name="propose"),
    path("replies/<int:pk>/case/", cases.from_reply, name="reply_to_case"),
    path("cases/<int:pk>/", cases.edit, name="case"),
    path("cases/<int:pk>/delete/", cases.delete, name="delete_case"),
    path("evaluations/<int:pk>/", evaluations.detail, name="evaluation"),
    path("evaluations/<int:pk>/retry/", evaluations.retry_failed, name="retry_failed"),
    path("evaluations/<int:pk>/rescore/<slug:match>/", evaluations.rescore, name="rescore"),
    path("evaluations/<int:pk>/crashes/", evaluations.rerun_crashes, name="rerun_crashes"),
    path("proposals/<int:pk>/edit/", proposals.edit, name="edit_proposal"),
    path("proposals/<int:pk>/reevaluate/", proposals.reevaluate, name="reevaluate"),
    path("proposals/<int:pk>/measure/", proposals.measure, name="measure_proposal"),
]
