from django.urls import path

from designer.encoder import views

app_name = "encoder"

urlpatterns = [
    path("models/encoder/", views.card, name="card"),
    path("models/encoder/choose/", views.choose, name="choose"),
    path("models/encoder/fetch/", views.fetch, name="fetch"),
]
