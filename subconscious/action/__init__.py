"""What the agent is told while it works: the fix that worked before, and memories at their triggers."""
