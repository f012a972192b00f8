"""Runs commits, one after another across machines, and finishes those that broke off."""

import time
from collections.abc import Callable
from contextlib import suppress

import tenacity
from google.api_core.exceptions import Forbidden, NotFound, PreconditionFailed

from data_platform.errors import PlatformError
from data_platform.warehouse.bigquery.ledger import OVERTAKEN, Ledger, State
from data_platform.warehouse.bigquery.names import Names, unique
from data_platform.warehouse.bigquery.scripts import Commit, Scripts
from data_platform.warehouse.bigquery.service import PAUSE, Service
from data_platform.warehouse.bigquery.shape import describe
from data_platform.warehouse.interface import Publication
from data_platform.warehouse.records import Tables
from data_platform.warehouse.snapshots import Snapshot

_CONTENDED_ATTEMPTS = 20
_UNSEEN_JOB_SECONDS = 600
# How BigQuery and its emulator say that two transactions met.
_COLLISIONS = (OVERTAKEN, "concurrent update", "Transaction conflict")


class _Overtaken(PlatformError):
    """The head moved, so the work is planned again from where it is now."""


_until_not_overtaken = tenacity.retry(
    retry=tenacity.retry_if_exception_type(_Overtaken),
    stop=tenacity.stop_after_attempt(_CONTENDED_ATTEMPTS),
    wait=PAUSE,
    reraise=True,
)


class Committer:
    def __init__(self, service: Service, ledger: Ledger) -> None:
        self._service = service
        self._ledger = ledger
        self._names = Names(service.settings)
        self._scripts = Scripts(service, ledger)

    @_until_not_overtaken
    def settled(self) -> State:
        """The records, at a moment when the tables are exactly as they say."""
        started = time.monotonic()
        while (state := self._ledger.read()).head.unfinished:
            if self._is_running(state.job_id, time.monotonic() - started):
                time.sleep(1)
            else:
                self._take_over(state)
        return state

    def publish(self, publication: Publication) -> None:
        def applied(state: State) -> Commit | None:
            tables, withheld = publication.applied_to(state.tables, state.head.withheld)
            dropped = (name for name in publication.dropped if name in state.tables)
            changed = {**dict.fromkeys(dropped), **tables}
            return Commit(publication.run_id, changed, withheld) if changed else None

        self.commit(applied)

    @_until_not_overtaken
    def commit(self, decide: Callable[[State], Commit | None]) -> Snapshot | None:
        """`decide` is asked again whenever another commit comes first."""
        state, snapshot = self.settled(), None
        if (commit := decide(state)) is None:
            return None
        try:
            script, snapshot = self._scripts.committing(state, commit)
            self._service.query(script.sql, script.parameters)
        except PlatformError as error:
            # An error does not prove that nothing happened: the answer may have been lost.
            if snapshot is None or not self._ledger.has(snapshot.id):
                raise self._overtaken_or(error, state) from None
            self.settled()
        self._describe({name: table for name, table in commit.changed.items() if table})
        return snapshot

    def _take_over(self, state: State) -> None:
        claim = unique("takeover")
        script = self._scripts.taking_over(state, claim)
        try:
            # Its tables were built within the limit once already.
            self._service.query(script.sql, script.parameters, limited=False)
        except PlatformError as error:
            if self._ledger.read().commit_id != claim or _is_collision(error):
                raise self._overtaken_or(error, state) from None
            raise PlatformError(
                f"{', '.join(state.head.unfinished)} is committed, but could not be put in place. "
                f"{error} No rows are lost: put that right, and the next run finishes it."
            ) from None
        self._describe(
            {n: table for n, table in state.tables.items() if n in state.head.unfinished}
        )

    def _is_running(self, job_id: str, waited: float) -> bool:
        with self._service.explained():
            try:
                return bool(self._service.client.get_job(job_id).state != "DONE")
            except NotFound:
                return False
            except Forbidden:
                # Another account's job, which most likely ends in a moment.
                if waited > _UNSEEN_JOB_SECONDS:
                    raise
                return True

    def _overtaken_or(self, error: PlatformError, state: State) -> PlatformError:
        moved = self._ledger.read().commit_id != state.commit_id
        return _Overtaken(str(error)) if moved or _is_collision(error) else error

    def _describe(self, tables: Tables) -> None:
        for name, table in tables.items():
            # The publish has happened, and the next one makes up for descriptions left out here.
            with suppress(PlatformError), self._service.explained(), suppress(PreconditionFailed):
                found = self._service.client.get_table(self._names.of(name))
                if properties := describe(found, table):
                    self._service.client.update_table(found, properties)


def _is_collision(error: PlatformError) -> bool:
    return any(words in str(error) for words in _COLLISIONS)
