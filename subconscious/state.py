"""Every file and lock under state/: this machine's bookkeeping, which must survive deleting the cache.

Files are replaced whole, so readers take no lock. Each comment names the writer, and its lock if it needs one.
"""

from __future__ import annotations

from subconscious import files


class Entry:
    """A file, or a folder of them."""

    def __init__(self, name: str) -> None:
        self.name = name

    def path(self, *parts: str) -> str:
        return files.home("state", self.name, *parts)


class SessionEntry:
    """A file that each session has."""

    def __init__(self, name: str) -> None:
        self.name = name

    def path(self, session: str) -> str:
        return SESSIONS.path(files.safe_name(session), self.name)


class Lock(Entry):
    """One that is waited for. `guards` completes "Waiting for another process that is ..."."""

    def __init__(self, name: str, guards: str, wait_s: float) -> None:
        super().__init__(f"locks/{name}.lock")
        self.guards, self.wait_s = guards, wait_s


def folder() -> str:
    return files.home("state")


SETTINGS = Entry("settings.json")  # settings: both TOML files, parsed
ACTIVITY = Entry("activity.jsonl")  # log, by appending. The two logs also come here if log_dir is unusable
MACHINE = Entry("machine")  # store.archive, once: this machine's mark in the archive's file names
INSTALL = Entry("install.json")  # `install`: the cache_dir that it set
SETUP_FAILURES = Entry("setup-failures")  # install.environment, under SETUP
RECEIPTS = Entry("doctor")  # events.dispatch: one for each hook that ran on doctor's sample
NOTICES = Entry("notices")  # store.notices: waiting to be told
TOLD = Entry("told")  # store.notices: what was told, and when
LEDGER = Entry("capture.db")  # capture.ledger, under STORE
SURVEYED = Entry("surveyed")  # refresh: its time is when a long history was last gone through
FORGETS_APPLIED = Entry("forgotten-applied.json")  # forget.erase, under STORE
SKIPPED = Entry("skipped")  # 0.1.0: sessions that are never read. capture.upgrade moves them to forgotten/
WATCHED = Entry("watched")  # events.dispatch adds a session to analyse; analysis.backlog removes it, under QUEUE
STAGING = Entry("staging.json")  # store.workspaces, under QUEUE
STAGED = Entry("staged.json")  # store.staging, under QUEUE: the latest workspaces that await merge, by project
IDLE_QUEUES = Entry("queue-idle")  # store.staging, under QUEUE: one for each model with no unfinished workspace
TIDIED = Entry("tidied")  # analysis.tidy, under STORE: for each project, the ids that the model has seen
HOLDS = Entry("holds")  # triggers.holding, under STORE: the memories with `before`, if any. hooks/ looks for it
BEGUN = Entry("begun")  # events.unfinished: each checkout's latest sessions, and how far they were taken in
PROMPT_CHECKSUM = Entry("analysis-prompt.checksum")  # analysis.prompt_file
USAGE = Entry("usage.json")  # model.budget, under TALLY
BACKOFF = Entry("backoff")  # model.budget, under TALLY: one for each endpoint
DIALECTS = Entry("endpoints")  # model.dialect: what each endpoint refused, and its window
SESSIONS = Entry("sessions")  # a folder for each session, with the files below

SEEN = SessionEntry("seen")  # events.dispatch
VARIABLES = SessionEntry("variables")  # events.dispatch: those of its terminal that keep things out
CLAIMS = SessionEntry("claims")  # events.dispatch, locking the file itself
PROMPTS = SessionEntry("prompts")  # events.start and events.inject
TOLD_AT_WORK = SessionEntry("at-work")  # events.tool, locking the file itself
ENDED = SessionEntry("ended")  # events.handoff; events.dispatch removes it on a resume
INHERITED = SessionEntry("inherited")  # capture.archiving, under STORE
FILED = SessionEntry("filed")  # capture, under STORE: a live session's archive files
SUMMARY = SessionEntry("summary")  # analysis.extraction, under STORE
REVIEWS = SessionEntry("critic")  # advice.review, under REVIEWING
REPLIED = SessionEntry("replied")  # advice.settling, at each reply; advice.pacing removes it when work goes on
SENT_BACK = SessionEntry("sent-back")  # advice.pacing: the last prompt whose reply was sent back
NOTED = SessionEntry("generate")  # advice.pacing, with mode = first only: it has had its note

# Locks are taken in this order, and never twice. They are outside the cache, because deleting a held lock file
# lets a second holder in.
STORE = Lock("store", "updating the archive, the memories or the index", 600)
QUEUE = Lock("queue", "updating the queue of analyses", 60)
TALLY = Lock("tally", "updating the budget or a waiting note", 10)

# These are only ever tried, so they have no order. A worker holds one for as long as it lives.
BUSY = Entry("locks/busy")  # shared by all that `subconscious wait` waits for
REPAIR = Entry("locks/repair")  # the worker that a hook started to mend the index
SETUP = Entry("locks/setup")  # one for each environment that is being built
SLOTS = Entry("locks/slots")  # one for each analysis worker; tried under QUEUE
ANALYSES = Entry("locks/analyses")  # one for each workspace in hand; tried under QUEUE
CRITIC = SessionEntry("critic.lock")  # the session's waiting critic

REVIEWING = SessionEntry("reviewing.lock")  # held by the session's one running review, and waited for
