from django.urls import path

from designer.production import views

urlpatterns = [
    path("back-from/<int:number>/", views.go_back, name="go_back"),
    path("addresses/", views.save_address, name="save_address"),
    path("addresses/<slug:name>/delete/", views.delete_address, name="delete_address"),
]
