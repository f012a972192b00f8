"""What a user does in Dagster's UI, and the runs that come of it."""

import re

import dagster as dg

from data_platform_tests.ui.demo import PATIENCE, wait_for


class Screen:
    def __init__(self, page, server, instance):
        self.page = page
        self.server = server
        self.instance = instance
        page.set_default_timeout(PATIENCE * 1000 / 4)

    def open(self, path):
        self.page.goto(self.server.url + path)

    def open_table(self, table, query=""):
        self.open(f"/assets/{table.replace('.', '/')}{query}")

    def see(self, text):
        self.page.get_by_text(text).filter(visible=True).first.wait_for()

    def button(self, name):
        return self.page.get_by_role("button", name=name).first

    def choose_months(self, text):
        self.page.get_by_placeholder("ex: ").fill(text)
        self.page.keyboard.press("Enter")

    def launch(self, button):
        """Presses the button, and returns the id of the run or backfill that Dagster started."""
        with self.page.expect_response(_is_launch) as answer:
            button.click()
        (result,) = answer.value.json()["data"].values()
        assert result["__typename"] in ("LaunchRunSuccess", "LaunchBackfillSuccess"), result
        return result.get("backfillId") or result["run"]["id"]

    def finished_run(self, run_id):
        wait_for(lambda: self.instance.get_run_by_id(run_id).is_finished, f"run {run_id}")
        return self.instance.get_run_by_id(run_id)

    def runs_of(self, backfill_id):
        return self.instance.get_runs(dg.RunsFilter(tags={"dagster/backfill": backfill_id}))

    def materialized(self, *runs):
        """Each table and month that the runs materialized."""
        kind = dg.DagsterEventType.ASSET_MATERIALIZATION
        return {
            (".".join(entry.dagster_event.asset_key.path), entry.dagster_event.partition)
            for run in runs
            for entry in self.instance.all_logs(run.run_id, of_type=kind)
        }


def _is_launch(response):
    return re.search(r"mutation Launch", response.request.post_data or "") is not None
