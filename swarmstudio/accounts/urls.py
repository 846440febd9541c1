from django.contrib.auth.views import LogoutView
from django.urls import path

from swarmstudio.accounts import people_views, views

app_name = "accounts"
urlpatterns = [
    path("login/", views.Login.as_view(), name="login"),
    path("logout/", LogoutView.as_view(), name="logout"),
    path("admin/login/", views.admin_login, name="admin_login"),
    path("welcome/<slug:secret>/", views.welcome, name="welcome"),
    path("account/password/", views.ChangePassword.as_view(), name="password"),
    path("account/tokens/", views.token_list, name="tokens"),
    path("account/tokens/<int:token_id>/revoke/", views.revoke_token, name="revoke_token"),
    path("people/", people_views.people_list, name="people"),
    path("people/<int:user_id>/password/", people_views.reset_password, name="reset_password"),
    path("people/<int:user_id>/admin/", people_views.set_admin, name="set_admin"),
    path("people/<int:user_id>/active/", people_views.set_active, name="set_active"),
    path("people/invitations/<int:link_id>/withdraw/", people_views.withdraw_invitation, name="withdraw_invitation"),
]
