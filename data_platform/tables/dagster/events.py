"""Reads a run's events from the instance."""

import dagster as dg


def events_of(
    instance: dg.DagsterInstance, run: dg.DagsterRun, *kinds: dg.DagsterEventType
) -> list[dg.DagsterEvent]:
    records = instance.get_records_for_run(run.run_id, of_type=set(kinds)).records
    return [record.event_log_entry.get_dagster_event() for record in records]
