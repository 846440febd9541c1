"""The admins' pages for one connection."""

from django.contrib import messages
from django.forms import Form
from django.http import Http404, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from designer.connections import actions, catalog, directory, pulls
from designer.connections.forms import CallsForm, EditConnectionForm, NewConnectionForm, PriceForm, PullForm
from designer.connections.models import Connection, DefaultModel, Price, Pull
from swarmstudio.accounts import audit
from swarmstudio.accounts.access import UserRequest, admin_only
from swarmstudio.providers import TokenPrice, prices
from swarmstudio.providers.registry import PRESETS
from swarmstudio.text import counted


@sensitive_post_parameters("key", "headers", "body")
@admin_only
def add(request: UserRequest, preset_name: str) -> HttpResponse:
    if preset_name not in PRESETS:
        raise Http404
    preset = PRESETS[preset_name]
    form = NewConnectionForm(request.POST if request.method == "POST" else None, preset)
    if form.is_valid():
        given = form.cleaned_data
        connection = actions.add_connection(
            preset, given["name"], given["url"], given["key"], given["max_calls"], form.extras
        )
        audit.record(request.user, audit.Action.CONNECTION, f"added {connection.name}, at {connection.address}")
        return _checked(request, connection)
    return render(request, "connections/add.html", {"preset": preset, "form": form}, status=400 if form.errors else 200)


@admin_only
def show(request: UserRequest, name: str) -> HttpResponse:
    return _page(request, _find(name))


@sensitive_post_parameters("key", "headers", "body")
@admin_only
@require_POST
def edit(request: UserRequest, name: str) -> HttpResponse:
    connection = _find(name)
    form = _settings_form(connection, request.POST)
    if not form.is_valid():
        return _page(request, connection, settings_form=form)
    given = form.cleaned_data
    actions.limit_calls(connection, given["max_calls"])
    if changed := [str(form.fields[name].label) for name in form.changed_data]:
        audit.record(request.user, audit.Action.CONNECTION, f"{connection.name}: {', '.join(changed)}")
    messages.success(request, "Saved.")
    has_address = not connection.from_environment
    if has_address and actions.change_address(connection, given["url"], given["key"], given.get("remove_key", False)):
        messages.warning(request, "The address changed, so the stored key was dropped. Enter it again if it is needed.")
    actions.set_extras(connection, form.extras)
    return _back(connection) if connection.from_environment else _checked(request, connection)


@admin_only
@require_POST
def check(request: UserRequest, name: str) -> HttpResponse:
    return _checked(request, _find(name))


@admin_only
@require_POST
def delete(request: UserRequest, name: str) -> HttpResponse:
    actions.delete_connection(_find(name))
    audit.record(request.user, audit.Action.CONNECTION, f"deleted {name}")
    messages.success(request, f"Deleted {name}.")
    return redirect("connections:overview")


@admin_only
@require_POST
def set_price(request: UserRequest, name: str) -> HttpResponse:
    connection = _find(name)
    form = PriceForm(request.POST, connection)
    if not form.is_valid():
        return _page(request, connection, price_form=form)
    model = form.cleaned_data.pop("model")
    price, priced = TokenPrice(**form.cleaned_data), f"{name}/{model}" if model else f"all models of {name}"
    actions.set_price(connection, model, price)
    audit.record(request.user, audit.Action.PRICE, f"{priced}: ${price.input:g} in, ${price.output:g} out")
    messages.success(request, f"Saved the price of {priced}. It holds for runs that start from now on.")
    if model and connection.listed and model not in connection.listed:
        messages.warning(request, f"{name} lists no model “{model}”. The price applies only to exactly that name.")
    return _back(connection)


@admin_only
@require_POST
def delete_price(request: UserRequest, name: str, price_id: int) -> HttpResponse:
    connection = _find(name)
    for price in Price.objects.filter(connection__name=connection.name, id=price_id):
        price.delete()
        audit.record(request.user, audit.Action.PRICE, f"{name}/{price.model or '*'}: removed")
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


def _settings_form(connection: Connection, data: QueryDict | None = None) -> CallsForm:
    if connection.from_environment:
        return CallsForm(data, {"max_calls": connection.max_calls}, connection.extras)
    return EditConnectionForm(data, connection)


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
    admin_prices, url = catalog.admin_prices(connection), connection.address
    return {
        "connection": connection,
        "models": [
            (f"{connection.name}/{model}", prices.rates(admin_prices.get(model, admin_prices.get("")), url, model))
            for model in connection.listed
        ],
        "default": DefaultModel.objects.filter(user=None).values_list("name", flat=True).first(),
        "pulls": downloads,
        "pulling": any(download.running for download in downloads),
    }


def _page(request: UserRequest, connection: Connection, **refused: Form) -> HttpResponse:
    context = {
        "settings_form": _settings_form(connection),
        "price_form": PriceForm(None, connection),
        "pull_form": PullForm(),
        "prices": Price.objects.filter(connection__name=connection.name),
    }
    context_with_errors = _listed(connection) | context | refused
    return render(request, "connections/connection.html", context_with_errors, status=400 if refused else 200)
