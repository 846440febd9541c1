"""How much the studio takes of traces."""

REQUEST_BYTES = 32_000_000  # as sent, and again once it is decompressed
TRACES_A_REQUEST = 10_000
SPANS_A_TRACE = 10_000
BYTES_A_TRACE = 100_000_000
SERVICES_A_USER = 100
NAME_LENGTH = 200  # of a service, an agent, a tool or a model

# So many are read together, and written in one transaction.
TRACES_AT_A_TIME = 32
BYTES_AT_A_TIME = 8_000_000

TOO_LARGE = f"A request can be {REQUEST_BYTES // 1_000_000} MB at most, also when decompressed. Send smaller batches."
TRACE_FULL = f"A trace can have {SPANS_A_TRACE:,} spans and {BYTES_A_TRACE // 1_000_000} MB at most."
TOO_MANY_SERVICES = (
    f"You have {SERVICES_A_USER} observed teams, which is the limit. Delete one, or send under its service.name."
)
