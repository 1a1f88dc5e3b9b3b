"""Forgetting, in the order in which `subconscious forget` goes through it.

    targets     what the user named: a memory, an item, a session, a project or a text
    plan        what would go with it, from the projects' `holdings` and the agent's `repeats`
    erase       taking it out of everything that we keep, `strays` included
    forgotten   the list that keeps it out afterwards, which knows a text only by the hashes of `phrases`

All that stores anything reads `forgotten`, so it and `phrases` import nothing from the rest of this package.
"""
