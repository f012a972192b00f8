"""A small project whose every row tells which delivery it came from, so that a mix shows."""

import duckdb

from data_platform_tests.workshop import IMPORTS

SALES = """
def find(files):
    return [Arrival([file], month=file.file_name[:7]) for file in files]

sales = Source(
    "shop_bronze.sales",
    "Sales.",
    columns=[Field("month", "DATE"), Field("sale_id", "INT64"), Field("delivery", "INT64")],
    find=find,
    monthly=True,
    checks=Checks(unique=["sale_id"]),
)
"""
BRONZE, SILVER, VIEW, GOLD = TABLES = (
    "shop_bronze.sales",
    "shop_silver.copied",
    "shop_silver.shown",
    "shop_gold.everything",
)
MODELS = {
    SILVER: ("materialize: monthly", f"SELECT month, sale_id, delivery FROM {BRONZE}"),
    VIEW: ("materialize: view", f"SELECT month, sale_id, delivery FROM {SILVER}"),
    GOLD: ("materialize: table", f"SELECT month, sale_id, delivery FROM {VIEW}"),
}
MONTHS = ("2024-01", "2024-02")
BOTH = "...".join(MONTHS)


def define(workshop):
    workshop.python("sales", SALES)
    for name, (header, query) in MODELS.items():
        workshop.model(name, header, query)


def deploy(deployment):
    deployment.write("data_platform/assets/shop/__init__.py", "")
    deployment.write("data_platform/assets/shop/sales.py", IMPORTS + SALES)
    for name, (header, query) in MODELS.items():
        path = f"sql/{name.replace('_', '/').replace('.', '/')}.sql"
        deployment.write(path, f"/*\ndescription: A table.\n{header}\n*/\n{query}\n")


def rows_in(delivery):
    return 3000 + delivery


def land(home, delivery, months=MONTHS):
    folder = home / "landing" / "shop"
    folder.mkdir(parents=True, exist_ok=True)
    for month in months:
        lines = (f"{month}-01,{sale},{delivery}\n" for sale in range(rows_in(delivery)))
        draft = folder / f".{month}-{delivery}"
        draft.write_text("month,sale_id,delivery\n" + "".join(lines))
        draft.replace(folder / f"{month}.csv")


def whole(delivery, months=MONTHS):
    return dict.fromkeys(months, delivery)


def everywhere(delivery):
    return dict.fromkeys(TABLES, whole(delivery))


def deliveries(read, tables=TABLES):
    """By table, the delivery that each month holds. Fails if a month is mixed or lacks rows."""
    found = {}
    for table in tables:
        months = read(
            "SELECT strftime(month, '%Y-%m'), min(delivery), max(delivery), count(*), sum(sale_id) "
            f"FROM {table} GROUP BY ALL"
        )
        for month, low, high, count, total in months:
            assert (high, count, total) == (low, rows_in(low), sum(range(count))), (table, month)
        found[table] = {month: low for month, low, *_ in months}
    return found


def seen_by_client(home, file="warehouse.duckdb"):
    with duckdb.connect(home / file, read_only=True) as connection:
        return deliveries(lambda sql: connection.sql(sql).fetchall())
