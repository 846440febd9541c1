from django.urls import include, path

from designer.documents import views
from designer.documents.actions import MAX_UPLOAD_BYTES
from swarmstudio.web import body_limits

app_name = "documents"

collection_patterns = [
    path("", views.collection_page, name="collection"),
    path("list/", views.document_list, name="list"),
    path("upload/", views.upload, name="upload"),
    path("rename/", views.rename, name="rename"),
    path("delete/", views.delete_collection, name="delete"),
    path("share/", views.share, name="share"),
    path("unshare/", views.unshare, name="unshare"),
    path("attach/", views.attach, name="attach"),
    path("detach/<uuid:team_id>/", views.detach, name="detach"),
    path("<uuid:document_id>/", views.document_page, name="document"),
    path("<uuid:document_id>/file/", views.download, name="download"),
    path("<uuid:document_id>/delete/", views.delete_document, name="delete_document"),
]

urlpatterns = [
    path("documents/", views.overview, name="overview"),
    path("documents/new/", views.create, name="create"),
    path("documents/cited/<slug:label>/", views.cited, name="cited"),
    path("documents/<uuid:id>/", include(collection_patterns)),
]

body_limits.allow("documents:upload", MAX_UPLOAD_BYTES)
