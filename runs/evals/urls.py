from django.urls import URLPattern, URLResolver, include, path

from runs.evals.views import cases, overview, results
from runs.store.files import MAX_REQUEST_BYTES
from swarmstudio.web import body_limits

app_name = "evals"

of_an_eval = [
    path("", results.grid, name="results"),
    path("<int:column_id>/", results.cell, name="cell"),
    path("<int:column_id>/<int:number>/", results.cell, name="cell"),
    path("eval.json", results.as_json, name="json"),
    path("junit.xml", results.as_junit, name="junit"),
    path("stop/", results.stop, name="stop"),
    path("delete/", results.delete, name="delete"),
]
of_a_team: list[URLPattern | URLResolver] = [
    path("", overview.overview, name="overview"),
    path("size/", overview.size, name="size"),
    path("cases/new/", cases.edit, name="new_case"),
    path("cases/import/", cases.import_cases, name="import"),
    path("cases.<slug:form>", cases.export, name="export"),
    path("cases/<int:case_id>/", cases.edit, name="case"),
    path("cases/<int:case_id>/delete/", cases.delete, name="delete_case"),
    path("<uuid:eval_id>/", include(of_an_eval)),
]
urlpatterns = [
    path("teams/<uuid:team_id>/evals/", include(of_a_team)),
    path("runs/<uuid:run_id>/case/", cases.from_run, name="case_from_run"),
]

body_limits.allow("evals:new_case", MAX_REQUEST_BYTES)
body_limits.allow("evals:import", MAX_REQUEST_BYTES)
body_limits.allow("evals:case", MAX_REQUEST_BYTES)
