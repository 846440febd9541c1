"""Teams and runs, with no Django: a run is `fold(events)`, and `plan` says what comes next."""
