"""A refusal shows the rows and gives the advice that help."""

IDS = """
    ids = Source(
        "shop_bronze.ids",
        "Ids.",
        columns=[Field("id", "INT64")],
        checks=Checks(unique=["id"], max_change={"COUNT(*)": "5%"}),
    )
"""


def test_accept_change_is_advised_only_where_it_would_be_enough(workshop):
    def load(ids, ok):
        workshop.land("shop/ids.csv", "id\n" + "".join(f"{one}\n" for one in ids))
        return workshop.run(ok=ok)

    workshop.python("ids", IDS)
    load(range(10), ok=True)
    assert "option accept_change" in load(range(20), ok=False).error
    doubled = load([*range(10), *range(10)], ok=False)
    assert "option accept_change" not in doubled.error
    (unique,) = (result for (_, name), result in doubled.checks.items() if "unique" in name)
    (sample,) = (value for value in unique.metadata.values() if hasattr(value, "records"))
    assert [int(row.data["id"]) for row in sample.records] == [0, 0, 1, 1, 2]
