import polars as pl
import pytest

from data_platform_tests.ui.demo import wait_for

pytestmark = pytest.mark.browser


@pytest.fixture
def repeated_customers(demo):
    """A delivery in which 150 of the 1,500 customers appear twice."""
    landed = demo.landing("tpch") / "synthetic" / "customer.parquet"
    good, bad = demo.folder / "good.parquet", demo.folder / "bad.parquet"
    good.write_bytes(landed.read_bytes())
    customers = pl.read_parquet(good)
    pl.concat([customers, customers.head(150)]).write_parquet(bad)
    bad.replace(landed)
    yield
    good.replace(landed)


def test_a_failed_check_shows_its_numbers_and_rows(demo, screen, repeated_customers):
    before = demo.contents()
    screen.open_table("tpch_bronze.customer")
    run = screen.finished_run(screen.launch(screen.button("Materialize")))
    assert run.is_failure
    assert demo.contents() == before

    def check_shows(check, *texts):
        # The file sensor tries the same file, and the page has no result while it does.
        screen.open_table("tpch_bronze.customer", f"?view=checks&checkDetail={check}")
        screen.see("Evaluation result")
        shown = screen.page.inner_text("body")
        return all(text in shown for text in ("Failed", *texts))

    jump = "COUNT(*) went from 1,500 to 1,650 (+10.00%, limit 5%)"
    wait_for(lambda: check_shows("max_change", jump), "the numbers of the jump")
    repeats = "300 rows with a duplicated customer_key"
    wait_for(lambda: check_shows("key", repeats, "Customer#000000001"), "the repeated rows")
