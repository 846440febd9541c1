"""Programs elsewhere send us their traces, and each trace becomes a run of an observed team.

`endpoint` takes the request, `otlp` cuts it up by trace, and `store` keeps the spans as they came. `reader` is a pure
function from a trace's spans to our events, and `readings` writes what it gives, again each time that more arrive.
"""
