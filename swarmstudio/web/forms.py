"""How `{{ form }}` and `{{ form.name.as_field_group }}` are laid out on every page."""

from django.forms.renderers import TemplatesSetting


class Renderer(TemplatesSetting):
    form_template_name = "forms/form.html"
    field_template_name = "forms/field.html"
