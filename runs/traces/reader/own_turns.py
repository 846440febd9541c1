"""Our own engine makes a span of each turn, all side by side. This puts delegates back under those who asked them."""

from runs.traces.reader.activities import Activity, Delegation


def regrouped(activities: list[Activity]) -> list[Activity]:
    """Those of any other program stay as they are."""
    tops: list[Activity] = []
    by_number: dict[int, Activity] = {}
    chains: dict[int, Delegation] = {}
    for activity in sorted(activities, key=lambda each: (each.start, each.own.number if each.own else 0)):
        if (own := activity.own) is None:
            tops.append(activity)
            continue
        # A turn that another worker took over has a second span, and the turn after delegates goes on from the last.
        resumed = own.number if own.number in by_number else min(own.after, default=0) if own.via == "return" else 0
        if (first := by_number.get(resumed)) and first.own and first.name == activity.name:
            if resumed != own.number and first.work and isinstance(last := first.work[-1], Delegation):
                last.end = activity.start
            first.work += activity.work
            first.end, first.span = activity.end, activity.span
            first.own.number, first.own.outcome = own.number, own.outcome
            by_number[own.number] = first
            if resumed in chains:
                chains[own.number] = chains[resumed]
            continue
        if own.number > 0 and (caller := by_number.get(own.caller or 0)):
            delegation = next((chains[turn] for turn in own.after if turn in chains), None)
            if own.via == "delegate" or delegation is None or delegation not in caller.work:
                caller.work.append(delegation := Delegation(activity.start, activity.end, []))
            delegation.chain.append(activity)
            chains[own.number] = delegation
        else:
            tops.append(activity)
        by_number[own.number] = activity
    return tops
