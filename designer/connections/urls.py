from django.urls import include, path

from designer.connections import connection_views, views

app_name = "connections"

_connection = [
    path("", connection_views.show, name="show"),
    path("edit/", connection_views.edit, name="edit"),
    path("test/", connection_views.check, name="check"),
    path("delete/", connection_views.delete, name="delete"),
    path("prices/", connection_views.set_price, name="set_price"),
    path("prices/<int:price_id>/delete/", connection_views.delete_price, name="delete_price"),
    path("pulls/", connection_views.pull, name="pull"),
    path("pulls/progress/", connection_views.progress, name="progress"),
    path("pulls/<int:pull_id>/delete/", connection_views.forget_pull, name="forget_pull"),
]

urlpatterns = [
    path("models/", views.overview, name="overview"),
    path("models/choose/", views.choose, name="choose"),
    path("models/caps/", views.caps, name="caps"),
    path("models/add/<slug:preset_name>/", connection_views.add, name="add"),
    path("models/connections/<str:name>/", include(_connection)),
]
