import re
from pathlib import Path

import duckdb
import pytest

pytestmark = pytest.mark.browser


def test_the_demo_prints_the_top_of_the_outreach_list(demo):
    folder = demo.landing("tpch") / "synthetic"
    expected = duckdb.execute(
        """SELECT c_name, avg(o_totalprice) AS mean
        FROM read_parquet(?) JOIN read_parquet(?) ON c_custkey = o_custkey
        GROUP BY c_name ORDER BY mean DESC LIMIT 10""",
        [str(folder / "customer.parquet"), str(folder / "orders.parquet")],
    ).fetchall()
    rows = [line.split() for line in demo.output.splitlines() if line.startswith("Customer#")]
    assert [row[0] for row in rows] == [name for name, _ in expected]
    assert [float(row[3]) for row in rows] == pytest.approx([m for _, m in expected], abs=0.01)
    assert "(synthetic data)" in demo.output


def test_the_demo_says_where_a_dashboard_of_every_domain_is(demo):
    index = Path(re.search(r"The dashboard: open (.+) in a browser", demo.output)[1])
    assert index == demo.home / "reports" / "index.html"
    for domain in ("crime", "life_expectancy", "taxi", "tpch"):
        assert f'href="{domain}.html"' in index.read_text()


def test_the_demo_leaves_the_users_own_home_alone_and_says_how_to_open_the_ui(demo):
    assert not demo.own_home.exists()
    assert "`make ui DATA_PLATFORM_HOME=` and open http://127.0.0.1:3000" in demo.output


def test_the_demo_fills_every_table(demo):
    contents = demo.contents()
    assert {name.split(".")[0] for name in contents} >= {
        f"{domain}_{layer}"
        for domain in ("crime", "life_expectancy", "taxi", "tpch")
        for layer in ("bronze", "silver", "gold")
    }
    assert [name for name, [(rows, _)] in contents.items() if not rows] == []
