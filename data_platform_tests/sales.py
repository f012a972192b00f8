"""The monthly source of the tests' shop, which has a file for each month and store."""


def sales_source(checks=""):
    """A module's text for a workshop. `checks` are further arguments of the source."""
    return rf"""
    import re

    def find(files):
        for file in files:
            if name := re.fullmatch(r"(\d{{4}}-\d\d)-([a-z0-9]+).*csv", file.file_name):
                yield Arrival([file], month=name[1], part=name[2])

    sales = Source(
        "shop_bronze.sales",
        "Sales.",
        columns=[Column("month", "DATE"), Column("store", "STRING"), Column("units", "INT64")],
        layout=Layout([Field("month", "DATE"), Field("units", "INT64")]),
        transform=lambda rows, arrival, file: rows.with_columns(store=pl.lit(arrival.part)),
        find=find,
        monthly=True,
        part_column="store",
        {checks}
    )
"""
