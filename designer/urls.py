from django.urls import include, path, re_path

from designer.openapi import views as openapi
from designer.views import design, sharing, source, teams, versions
from swarmstudio.engine.spec import NOT_A_SLUG

app_name = "designer"

team_patterns = [
    path("", design.page, name="design"),
    path("draft/", design.draft, name="draft"),
    path("draft/settle/", design.settle, name="settle"),
    path("draft/overwritten/", design.overwritten, name="overwritten"),
    path("draft/copy-of/<uuid:source>/", design.copy_of, name="copy_of"),
    path("checks/", design.checks, name="checks"),
    path("placeholders/", design.placeholders, name="placeholders"),
    path("tidy/", design.tidy, name="tidy"),
    path("preview/", design.model_preview, name="preview"),
    path("try-tool/", design.tool_trial, name="try_tool"),
    path("openapi/", openapi.read, name="openapi"),
    path("openapi/key/", openapi.save_key, name="openapi_key"),
    path("publish/", design.publish, name="publish"),
    path("duplicate/", teams.duplicate, name="duplicate"),
    path("delete/", teams.delete, name="delete"),
    path("undelete/", teams.undelete, name="undelete"),
    path("share/", sharing.share, name="share"),
    path("share/<int:person>/remove/", sharing.unshare, name="unshare"),
    path("versions/", versions.index, name="versions"),
    path("versions/compare/", versions.compare, name="compare"),
    path("versions/<int:number>/name/", versions.name, name="name_version"),
    path("versions/<int:number>/publish/", versions.publish, name="publish_version"),
    path("versions/<slug:key>/restore/", versions.restore, name="restore"),
    path("yaml/", source.yaml_tab, name="yaml"),
    path("export.<slug:extension>", source.export, name="export"),
]

urlpatterns = [
    path("teams/", teams.index, name="teams"),
    path("teams/new/", teams.create, name="create"),
    path("teams/<uuid:id>/", include(team_patterns)),
    path("teams/<uuid:id>/use/", include("designer.production.urls")),
    re_path(rf"^teams/(?!(?:{NOT_A_SLUG})/)(?P<slug>[a-z0-9-]+)/(?P<rest>.*)$", teams.by_slug),
]
