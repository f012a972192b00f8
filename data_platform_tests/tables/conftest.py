import pytest

ITEMS = """
    items = Source(
        "shop_bronze.items",
        "Items.",
        columns=[
            Field("item_id", "INT64", "Identifies the item."),
            Field("colour", "STRING"),
            Field("price", "NUMERIC(9, 2)", "In pounds."),
        ],
    )
"""


@pytest.fixture
def shop(workshop):
    """Three items, landed but not yet loaded."""
    workshop.python("items", ITEMS)
    workshop.land("shop/items.csv", "item_id,colour,price\n1,red,60\n2,blue,30\n3,,10\n")
    return workshop
