from django import template

from designer.connections import catalog

register = template.Library()
register.filter("default_model", catalog.default_model)
register.simple_tag(catalog.connection_names, name="connection_names")
register.simple_tag(catalog.chat_models, name="chat_models")
