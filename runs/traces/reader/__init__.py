"""From a set of spans to a run's events, whatever order they came in. It runs in a bounded process, with no Django.

`spans` builds the tree, `conventions` and `messages` say what one span is, `activities` finds which agent did what,
`log_writer` tells that as events, and `reading` puts it together.
"""

# Raise this when the reader improves. Workers then read every stored trace again.
VERSION = 1
