"""The part of a capture that can run in a worker: it changes nothing on disk."""

import dataclasses
from dataclasses import dataclass

from subconscious import hosts
from subconscious.capture import digest
from subconscious.capture.digest import Digested
from subconscious.capture.planning import Task
from subconscious.hosts import transcript
from subconscious.redaction import redactor
from subconscious.redaction.cleaning import Span
from subconscious.redaction.echoes import Echoes


@dataclass
class Result:
    reading: transcript.Reading[Digested]
    from_start: bool
    prompts: int  # of the whole session
    echoes: Echoes
    secrets: list[Span]


def read(task: Task) -> Result | OSError:
    """Only what is new, unless that changes the meaning of what came before."""
    from_start, record = not task.cursor.offset, task.record
    echoes = Echoes.load(None if from_start else record.echoes)
    digester = digest.Digester(task.stamp.modified, echoes, delegated=bool(record.agent))
    try:
        reading = transcript.read(task.path, hosts.get(record.host), task.cursor, digester)
    except OSError as error:
        return error
    if not reading:
        return read_whole(task)
    reading.turns = digest.in_order(reading.turns)
    said = [item.turn for item in reading.turns if item.turn.role == "user"]
    before = 0 if from_start else record.prompts
    if task.header.headless and not record.agent:
        if before == 1 and said:  # A second prompt shows that a person wrote the first.
            return read_whole(task)
        if before == 0 and len(said) == 1:
            said[0].role = "task"
    reading.times = set(map(digest.utc, reading.times)) if from_start and task.earlier else set()
    secrets = [] if task.skipped else redactor.recognise([item.turn.text for item in reading.turns])
    return Result(reading, from_start, before + len(said), echoes, secrets)


def read_whole(task: Task) -> Result | OSError:
    return read(dataclasses.replace(task, cursor=transcript.Cursor()))
