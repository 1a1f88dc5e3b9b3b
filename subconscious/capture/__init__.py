"""Capture copies what is new in the hosts' transcripts to the archive. `transcripts` runs these steps:

    upgrade         once for each release, take over what an earlier one left
    pending         find the transcripts that have changed since the `ledger` last saw them
    digest          read each one's new turns, clean them, and give them their `turn_ids`
    turn_projects   decide which project each turn belongs to, and which are excluded
    archiving       leave out what is copied or forgotten, and put the rest in the `archive_files`

`recording` is for the terminal recordings that a user hands to `analyze`.
"""
