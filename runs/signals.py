"""Each is sent by `Run`, with `run=`."""

from django.dispatch import Signal

# After the commit in which a run ended or began to wait.
run_settled = Signal()
# With `user=`: who asked for it.
run_stopped = Signal()
# With `user=`, which is None for the retention period. Sent just before the row goes, in the same transaction.
run_deleting = Signal()
# With no `run`: every few seconds in each worker, for taking up whatever a crash left undone.
swept = Signal()
