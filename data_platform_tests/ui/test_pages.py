import re
from contextlib import suppress

import duckdb
import psutil
import pytest

from data_platform_tests.ui.demo import wait_for

pytestmark = pytest.mark.browser

LAYERS = ["bronze", "silver", "gold"]
DRAWN_NODES = """nodes => nodes.map(node => ({
    name: node.querySelector('[data-tooltip]')?.dataset.tooltip,
    x: node.x.baseVal.value,
    layer: node.querySelector('[aria-label=bronze], [aria-label=silver], [aria-label=gold]')
        ?.ariaLabel,
}))"""
# Axes and labels are grey, so only the data is coloured.
HAS_COLOUR = """canvas => canvas.width > 0 && canvas.getContext('2d')
    .getImageData(0, 0, canvas.width, canvas.height).data
    .some((red, i, pixels) => i % 4 == 0 && pixels[i + 3] > 200 && pixels[i + 2] - red > 100)"""


def test_the_location_loads_from_the_workspace_file(screen):
    screen.open("/deployment/locations")
    screen.see("1 code location")
    screen.see("data_platform.definitions")
    screen.see(re.compile("^Loaded$"))
    screen.page.locator("a[href='/locations/data_platform/assets']").wait_for()


def test_the_ui_and_daemon_listen_on_this_machine_only(server, screen):
    wait_for(screen.instance.get_daemon_heartbeats, "the daemon")
    commands, listening = [], set()
    for process in server.processes():
        with suppress(psutil.NoSuchProcess):
            commands += process.cmdline()
            sockets = process.net_connections("tcp")
            listening |= {tuple(s.laddr) for s in sockets if s.status == psutil.CONN_LISTEN}
    assert "dagster._daemon" in commands
    assert ("127.0.0.1", server.port) in listening
    assert {address for address, _ in listening} == {"127.0.0.1"}


@pytest.mark.parametrize("domain", ["crime", "life_expectancy", "taxi", "tpch"])
def test_the_graph_reads_from_bronze_to_gold(server, screen, domain):
    assets = server.ask("{ assetNodes { groupName assetKey { path } dependencyKeys { path } } }")
    tables = [asset for asset in assets["assetNodes"] if asset["groupName"] == domain]
    layers = {
        name: schema.split("_")[-1] for schema, name in (t["assetKey"]["path"] for t in tables)
    }
    # Dagster draws only the nodes that are in view.
    screen.page.set_viewport_size({"width": 3200, "height": 1800})
    screen.open(f"/locations/data_platform/asset-groups/{domain}")
    nodes = screen.page.locator("foreignObject")
    nodes.filter(has_text=re.compile("Bronze|Silver|Gold")).nth(len(tables) - 1).wait_for()

    drawn = [node for node in nodes.evaluate_all(DRAWN_NODES) if node["layer"]]
    assert {node["name"]: node["layer"] for node in drawn} == layers
    assert set(layers.values()) == set(LAYERS)
    x = {node["name"]: node["x"] for node in drawn}
    for table in tables:
        name = table["assetKey"]["path"][-1]
        inputs = [key["path"][-1] for key in table["dependencyKeys"]]
        assert bool(inputs) == (layers[name] != "bronze"), name
        for upstream in inputs:
            assert x[upstream] < x[name]
            assert LAYERS.index(layers[upstream]) <= LAYERS.index(layers[name])


def test_variance_metrics_are_shown_and_plotted(demo, screen):
    (expected,) = duckdb.execute(
        "SELECT sum(mean) FROM (SELECT avg(o_totalprice) AS mean FROM read_parquet(?) "
        "GROUP BY o_custkey)",
        [str(demo.landing("tpch") / "synthetic" / "orders.parquet")],
    ).fetchone()
    screen.open_table("tpch_gold.customer_outreach_metrics")
    row = screen.page.get_by_role("row", name=re.compile(r"^SUM\(avg_order_value\)"))
    assert float(row.get_by_role("cell").last.inner_text()) == pytest.approx(expected)

    screen.button("Plots").click()
    for metric in ("SUM(avg_order_value)", "SUM(avg_num_items_per_order)"):
        title = screen.page.get_by_text(metric, exact=True)
        plot = title.locator("xpath=ancestor::*[.//canvas][1]//canvas")
        wait_for(lambda plot=plot: plot.evaluate(HAS_COLOUR), f"the plot of {metric}")


def test_the_launchpad_offers_parameters_and_options(screen):
    screen.open_table("taxi_gold.top_pickup_locations")
    screen.button("Materialize").click(modifiers=["Shift"])
    for line in ("min_trips: 1", "accept_change:", "rebuild: false", "No errors"):
        screen.see(line)
