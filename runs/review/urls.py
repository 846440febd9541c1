from django.urls import path

from runs.review import list_views, record_views, verdict_views

app_name = "review"
urlpatterns = [
    path("runs/", list_views.history, name="history"),
    path("runs/chosen/stop/", list_views.stop, name="stop"),
    path("runs/chosen/delete/", list_views.delete, name="delete"),
    path("runs/chosen/cases/", list_views.make_cases, name="make_cases"),
    path("runs/chosen/compare/", list_views.compare, name="compare"),
    path("review/", list_views.board, name="board"),
    path("review/runs/", list_views.all_runs, name="runs"),
    path("review/runs.csv", list_views.export, name="export"),
    path("review/charts/", list_views.chart_page, name="charts"),
    path("review/queue/", verdict_views.queue, name="queue"),
    path("review/runs/<uuid:run_id>/", verdict_views.panel, name="panel"),
    path("review/reviews/<int:review_id>/withdraw/", verdict_views.withdraw, name="withdraw"),
    path("review/record/", record_views.record, name="record"),
    path("review/retention/", record_views.retention, name="retention"),
]
