"""Telling others when a team's run waits, fails or ends: by a signed webhook, or on a channel such as mail or Slack.

The store adds a job in the commit that settles the run. `delivery.announce` makes that one delivery for each
subscription, and each delivery is a job of its own.
"""
