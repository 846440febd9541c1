from django.urls import path

from swarmstudio.sign_on import views

app_name = "sign_on"
urlpatterns = [
    path("login/sso/", views.start, name="start"),
    path("login/sso/callback/", views.callback, name="callback"),
    path("account/sso/", views.connect, name="connect"),
    path("people/<int:user_id>/sso/disconnect/", views.disconnect, name="disconnect"),
]
