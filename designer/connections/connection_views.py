"""The admins' pages for one connection."""

from django.contrib import messages
from django.forms import Form
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from designer.connections import actions, catalog, directory, pulls
from designer.connections.forms import EditConnectionForm, LimitForm, NewConnectionForm, PriceForm, PullForm
from designer.connections.models import Connection, DefaultModel, Price, Pull
from swarmstudio.accounts.access import UserRequest, admin_only
from swarmstudio.providers import TokenPrice, prices
from swarmstudio.providers.registry import PRESETS
from swarmstudio.text import counted


@sensitive_post_parameters("key")
@admin_only
def add(request: UserRequest, preset_name: str) -> HttpResponse:
    if preset_name not in PRESETS:
        raise Http404
    preset = PRESETS[preset_name]
    form = NewConnectionForm(request.POST if request.method == "POST" else None, preset)
    if form.is_valid():
        return _checked(request, actions.add_connection(preset, **form.cleaned_data))
    return render(request, "connections/add.html", {"preset": preset, "form": form}, status=400 if form.errors else 200)


@admin_only
def show(request: UserRequest, name: str) -> HttpResponse:
    return _page(request, _find(name))


@sensitive_post_parameters("key")
@admin_only
@require_POST
def edit(request: UserRequest, name: str) -> HttpResponse:
    connection = _find(name)
    form = LimitForm(request.POST) if connection.from_environment else EditConnectionForm(request.POST, connection)
    if not form.is_valid():
        return _page(request, connection, settings_form=form)
    given = form.cleaned_data
    actions.limit_calls(connection, given["max_calls"])
    messages.success(request, "Saved.")
    if connection.from_environment:
        return _back(connection)
    if actions.change_address(connection, given["url"], given["key"], given.get("remove_key", False)):
        messages.warning(request, "The address changed, so the stored key was dropped. Enter it again if it is needed.")
    return _checked(request, connection)


@admin_only
@require_POST
def check(request: UserRequest, name: str) -> HttpResponse:
    return _checked(request, _find(name))


@admin_only
@require_POST
def delete(request: UserRequest, name: str) -> HttpResponse:
    actions.delete_connection(_find(name))
    messages.success(request, f"Deleted {name}.")
    return redirect("connections:overview")


@admin_only
@require_POST
def set_price(request: UserRequest, name: str) -> HttpResponse:
    connection, form = _find(name), PriceForm(request.POST)
    if not form.is_valid():
        return _page(request, connection, price_form=form)
    actions.set_price(connection, form.cleaned_data.pop("model"), TokenPrice(**form.cleaned_data))
    messages.success(request, "Saved the price. It holds for runs that start from now on.")
    return _back(connection)


@admin_only
@require_POST
def delete_price(request: UserRequest, name: str, price_id: int) -> HttpResponse:
    connection = _find(name)
    Price.objects.filter(connection__name=connection.name, id=price_id).delete()
    return _back(connection)


@admin_only
@require_POST
def pull(request: UserRequest, name: str) -> HttpResponse:
    connection, form = _find(name), PullForm(request.POST)
    if not form.is_valid():
        return _page(request, connection, pull_form=form)
    pulls.start(connection, form.cleaned_data["model"])
    return _back(connection)


@admin_only
def progress(request: UserRequest, name: str) -> HttpResponse:
    """The page's models and downloads, asked for again while one is running."""
    return render(request, "connections/listed.html", _listed(_find(name)))


@admin_only
@require_POST
def forget_pull(request: UserRequest, name: str, pull_id: int) -> HttpResponse:
    connection = _find(name)
    Pull.objects.filter(connection__name=connection.name, id=pull_id).delete()
    return _back(connection)


def _find(name: str) -> Connection:
    if connection := directory.connections().get(name):
        return connection
    raise Http404


def _back(connection: Connection) -> HttpResponse:
    return redirect("connections:show", connection.name)


def _checked(request: UserRequest, connection: Connection) -> HttpResponse:
    connection = actions.check_connection(connection)
    if not connection.problem:
        models = counted(len(connection.listed), "model")
        adopted = actions.adopt_only_model(connection)
        then = f" {adopted} is now the default model." if adopted else ""
        messages.success(request, f"{connection.name} answers, and has {models}.{then}")
    return _back(connection)


def _listed(connection: Connection) -> dict[str, object]:
    downloads = list(Pull.objects.filter(connection__name=connection.name, done=False))
    set_prices, url = catalog.set_prices(connection), connection.address
    return {
        "connection": connection,
        "models": [
            (f"{connection.name}/{model}", prices.rates(set_prices.get(model, set_prices.get("")), url, model))
            for model in connection.listed
        ],
        "default": DefaultModel.objects.filter(user=None).values_list("name", flat=True).first(),
        "pulls": downloads,
        "pulling": any(download.running for download in downloads),
    }


def _page(request: UserRequest, connection: Connection, **refused: Form) -> HttpResponse:
    limit = LimitForm(initial={"max_calls": connection.max_calls})
    context = {
        "settings_form": limit if connection.from_environment else EditConnectionForm(None, connection),
        "price_form": PriceForm(),
        "pull_form": PullForm(),
        "prices": Price.objects.filter(connection__name=connection.name),
    }
    context_with_errors = _listed(connection) | context | refused
    return render(request, "connections/connection.html", context_with_errors, status=400 if refused else 200)
