"""Find the transcripts that need reading, and decide from where and in what order."""

import functools
import glob
import os
import re
from collections.abc import Iterable

import msgspec

from subconscious import files, hosts
from subconscious.capture.ledger import READER, Ledger, Record
from subconscious.forget.forgotten import Forgotten
from subconscious.hosts import rows, transcript
from subconscious.records import Problem
from subconscious.settings import Settings, folder
from subconscious.store import archive, git_folder, projects, scope, sessions
from subconscious.store.projects import Project

_LONGEST_PATH = 4096
_OTHER_FORMATS = (".json", ".ndjson", ".jsonl.gz", ".db", ".sqlite", ".vscdb")
_BESIDE_TRANSCRIPTS = (".meta.json", "/sessions-index.json")
_DEPTHS = ("", "/*", "/*/*")  # at which repositories are looked for below an excluded folder

Changed = tuple[str, files.Stamp, Record]


class Task(msgspec.Struct):
    """One transcript that has something unread."""

    path: str
    stamp: files.Stamp
    record: Record
    header: archive.Header  # of the project where the session began
    cursor: transcript.Cursor
    earlier: list[str]  # archive files that may hold some of it
    skipped: bool
    is_live: bool  # whether the hooks have seen the session

    @property
    def size(self) -> int:
        return max(0, self.stamp.size - self.cursor.offset)


class Planner:
    """Makes the tasks of one capture. With `only`, it looks at the `given` transcripts and their subagents' alone."""

    def __init__(self, settings: Settings, book: Ledger, forgotten: Forgotten, given: list[str], only: bool) -> None:
        self._settings, self._book, self._forgotten, self._only = settings, book, forgotten, only
        paths = with_subagents(given)
        for path in filter(None, given) if only else ():
            if not book.records_of([path]):  # It may be the fork of one that is kept out, which must claim its turns.
                paths += skipped_beside(path)
        self.records = book.records_of(paths) if only else book.records()
        self._paths = dict.fromkeys(paths if only else [*everywhere(settings), *paths, *self.records])
        self.parents = {record.session: record for record in self.records.values() if not record.agent}
        self.locate = Locator()
        self.unreadable: list[str] = []
        self._listing = functools.cache(archive.by_session)

    def tasks(self) -> list[Task]:
        changed = []
        for excluded in [] if self._only else self._excluded_paths():
            self.locate(excluded)  # To learn of its worktrees while git still lists them.
        for path in self._paths:
            try:
                changed += self._if_changed(path)
            except OSError as error:
                self.unreadable.append(f"{path} can't be read ({error.strerror}).")
        changed += self._with_new_clones(changed)
        changed.sort(key=lambda found: bool(found[2].agent))  # Subagents belong where their session began.
        tasks = [task for found in changed if (task := self._task(*found))]
        return sorted(tasks, key=_turn_to_read)

    def overtaken(self, done: list[Task]) -> list[Task]:
        """Plan the transcripts that share a file with one just read, which may have undone some of their turns."""
        written = {file for task in done for file in task.record.archives}
        read = {task.path for task in done}
        shared = [
            path
            for path, record in self.records.items()
            if path not in read and not written.isdisjoint(record.archives)
        ]
        return [task for path in shared for found in self._if_changed(path) if (task := self._task(*found))]

    def _excluded_paths(self) -> list[str]:
        globs = self._settings.exclude + self._settings.model.exclude
        return [os.path.expanduser(one.strip()) for one in globs if one.strip().startswith(("/", "~"))]

    def _with_new_clones(self, changed: list[Changed]) -> list[Changed]:
        """Learn of the clones that exclusion could follow, and return the unchanged transcripts that gain one."""
        planned = {path: record for path, _, record in changed}
        if not any(record.origin for record in (*planned.values(), *self.records.values())):
            return []
        below = [f"{path.removesuffix('/**')}{depth}/.git" for path in self._excluded_paths() for depth in _DEPTHS]
        repositories = [os.path.dirname(git) for pattern in below for git in glob.glob(pattern)]
        for place in [*repositories, *[record.folder for record in planned.values()]]:
            self.locate(place)
        known = [path for path, record in self.records.items() if record.origin and path not in planned]
        return [found for path in known for found in self._if_changed(path)]

    def _if_changed(self, path: str) -> list[Changed]:
        stamp, known = files.stamp(path), self.records.get(path)
        if not stamp:
            if self.records.pop(path, None):
                self._book.drop(path)
            return []
        if is_current(known, stamp, self._settings):
            return []
        if not (record := self._identified(path, stamp)):
            return []
        if not known and (twin := self.records.get(_twin(path))):
            known = msgspec.structs.replace(twin, cursor=transcript.Cursor())
        if known and (known.session, known.agent) == (record.session, record.agent):
            known.alias, known.headless, known.origin = record.alias, record.headless, record.origin
            return [(path, stamp, known)]
        return [(path, stamp, record)]

    def _identified(self, path: str, stamp: files.Stamp) -> Record | None:
        """Read whose transcript it is. If it is nobody's, the ledger notes why."""
        try:
            owner = transcript.identify(path) if os.path.isfile(path) else None
            if owner and len(owner["session"] + owner["folder"]) <= _LONGEST_PATH:
                record = msgspec.convert(owner, Record)
                origin = git_folder.url_key(owner.get("remote", "").strip())
                record.origin = usable(origin)[1:] if self._has_lost(record.folder, origin) else ""
                return record
            why = why_unread(path, self._settings) if os.path.isfile(path) else ""
        except Problem as problem:
            why = str(problem)
        self._save(path, Record(READER, stamp, why))
        return None

    def _has_lost(self, folder: str, origin: str) -> bool:
        """Tell whether a session's repository is not at its folder: that was in a container, or was a worktree."""
        if not origin:
            return False
        project = self.locate(folder)
        return origin not in project.keys and not (project.git and os.path.isdir(project.folder))

    def _task(self, path: str, stamp: files.Stamp, record: Record) -> Task | None:
        seen, parent = sessions.Seen.read(record.session), self.parents.get(record.session)
        if record.agent and parent:
            record.folder, record.origin = parent.folder, parent.origin
        elif not record.stamp:
            record.folder = seen.cwd or record.folder
        if not record.agent:
            self.parents[record.session] = record
        has_grown = stamp.size > files.Stamp(record.stamp).size  # Otherwise it was rewritten.
        cursor = record.cursor if has_grown and _can_continue(record, self._settings) else transcript.Cursor()
        project = local = self.locate(record.folder)
        if record.origin:
            project, record.clones = projects.of_remote(local, record.origin), projects.clones(record.origin)
        earlier = list(record.archives) if cursor.offset else self._earlier(record, {local.root, project.root})
        filed = [*earlier, *parent.archives] if record.agent and parent else earlier
        header = _start_header(record, project, filed, record.headless or seen.headless)
        if self._withholds(path, stamp, record, [*project.places, *header.places]):
            return None
        is_skipped = any(map(self._forgotten.keeps_out, filter(None, (record.session, record.agent))))
        self.records[path] = record
        return Task(path, stamp, record, header, cursor, earlier, is_skipped, bool(seen.host))

    def _withholds(self, path: str, stamp: files.Stamp, record: Record, places: list[str]) -> bool:
        """Whether the session began in an excluded project. Its places are kept, as its worktree may not be."""
        places = list(dict.fromkeys([*record.withheld.get(record.folder, ()), *places]))
        if not scope.matches(self._settings.exclude, places):
            return False
        for file in filter(os.path.exists, record.archives) if record.origin else ():
            header, turns = archive.read(file)  # It was filed before the excluded clone was known.
            archive.write(file, archive.with_places(header, record.clones), turns)
        record.reader, record.stamp, record.cursor = READER, stamp, transcript.Cursor()
        record.withheld, record.archives = {record.folder: places}, {}
        self._save(path, record)
        return True

    def _earlier(self, record: Record, roots: set[str]) -> list[str]:
        listing = self._listing(tuple(map(archive.project_folder, sorted(roots))) if self._only else None)
        found = [*record.archives, *listing.get(archive.name_of(record.session, record.agent), ())]
        return list(dict.fromkeys(found))

    def _save(self, path: str, record: Record) -> None:
        self.records[path] = record
        self._book.save(path, record)


def is_current(record: Record | None, stamp: str, settings: Settings) -> bool:
    return record is not None and record.stamp == stamp and _can_continue(record, settings)


def _can_continue(record: Record, settings: Settings) -> bool:
    """Whether the archive is as the last capture left it, and all that was kept out is still excluded."""
    return (
        record.reader == READER
        and all(files.stamp(path) == stamp for path, stamp in record.archives.items())
        and all(scope.matches(settings.exclude, places) for places in record.withheld.values())
        and (not record.origin or record.clones == projects.clones(record.origin))
    )


def _start_header(record: Record, project: Project, earlier: list[str], headless: bool) -> archive.Header:
    """What is already archived knows best: the folder may since have gone, or gone to another repository."""
    for path in earlier:
        try:
            filed = archive.read_header(path)
        except (Problem, FileNotFoundError):
            continue
        has_origin = not record.origin or any(key.startswith("origin:") for key in filed.keys)
        if filed.places[:1] == project.places[:1] and has_origin:
            project = Project(project.folder, filed.worktree, filed.root, filed.keys)
            headless = headless or filed.headless
            break
    return archive.with_places(
        archive.header_for(record.session, record.host, project, record.agent, headless), record.clones
    )


def _twin(path: str) -> str:
    """Return the name that a transcript has once its host has compressed it, or unpacked it to go on."""
    return path[: -len(rows.COMPRESSED)] if rows.is_compressed(path) else path + rows.COMPRESSED


def _turn_to_read(task: Task) -> tuple[bool, bool, bool, float]:
    """The first to be read keeps the turns that it shares, so forks and subagents come after what they copied."""
    is_known_fork = bool(task.record.stamp and sessions.inherited(task.record.session))
    return bool(task.record.agent), not task.skipped, is_known_fork, task.stamp.modified


class Locator:
    """Identifies the project of each folder once in a capture, and remembers its repository."""

    def __init__(self) -> None:
        self._known: dict[str, Project] = {}
        self._remembered: set[str] = set()

    def __call__(self, folder: str) -> Project:
        if folder not in self._known:
            project = self._known[folder] = projects.identify(usable(folder))
            if project.worktree not in self._remembered:
                self._remembered.add(project.worktree)
                projects.remember(project)
        return self._known[folder]


def usable(path: str) -> str:
    """A relative folder, or one from Windows, must not be taken for part of the project that we are run in."""
    return os.path.join("/", re.sub(r"[\0\ud800-\udc7f\udd00-\udfff]", "?", path[:_LONGEST_PATH]))


def everywhere(settings: Settings) -> list[str]:
    """List the transcripts in the hosts' folders and in those that the settings add."""
    own = [root for host in hosts.every() for root in host.transcripts_folders()]
    found = [path for root in own for path in files.walk(root, rows.SUFFIXES)]
    added = [path for root in _added_roots(settings) for path in files.walk(root, (*rows.SUFFIXES, *_OTHER_FORMATS))]
    found += [path for path in added if not path.endswith(_BESIDE_TRANSCRIPTS)]
    return [path for path in found if not (rows.is_compressed(path) and os.path.exists(_twin(path)))]


def with_subagents(transcripts: Iterable[str]) -> list[str]:
    """Add every other file that a host keeps of the same sessions."""
    given = list(filter(None, transcripts))
    related = [other for path in given for host in hosts.every() for other in host.related_transcripts(path)]
    return list(dict.fromkeys(given + related))


def skipped_beside(transcript: str) -> list[str]:
    """List the transcripts in the same folder whose sessions ran switched off, as far as their names tell."""
    place = os.path.dirname(transcript)
    names = [name for name in files.names(place) if name.endswith(".jsonl")]
    return [f"{place}/{name}" for name in names if sessions.is_skipped(name.removesuffix(".jsonl").rpartition("_")[2])]


def changed_beside(transcript: str, since: float) -> list[str]:
    """Claude Code and pi keep a project's sessions in one folder, and Codex a day's."""
    place = os.path.dirname(transcript)
    paths = [f"{place}/{name}" for name in files.names(place) if name.endswith(".jsonl")]
    return [path for path in paths if files.stamp(path).modified >= since]


def why_unread(path: str, settings: Settings) -> str:
    """Explain a file that names no session. Hosts write such files too, which is no problem unless someone speaks."""
    with rows.opened(path) as file:
        start = file.read(1_000_000)
    is_added = path.startswith(tuple(root + "/" for root in _added_roots(settings)))
    if b'"role"' not in start and not (is_added and start.strip()):
        return ""
    return f"{path} is not read: it is in no format that we know ({', '.join(hosts.NAMES)})."


def _added_roots(settings: Settings) -> list[str]:
    return [folder(root).rstrip("/") for root in settings.fff.transcripts_root]
