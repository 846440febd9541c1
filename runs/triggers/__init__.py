"""What starts a team with no click: a schedule, or a POST to a secret address.

Triggers are rows of their own and no part of the team file, so an import or a copy has none.
"""
