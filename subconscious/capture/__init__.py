"""From the hosts' transcripts to the archive."""
