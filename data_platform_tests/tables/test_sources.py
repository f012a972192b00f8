HEADER = "item_id,colour,price\n"
IDS = "SELECT item_id FROM shop_bronze.items ORDER BY 1"


def test_a_folder_of_parts_is_one_table_that_tidying_never_shortens(shop):
    (shop.folder / "landing/shop/items.csv").unlink()
    parts = [shop.land(f"shop/items/{n}.csv", f"{HEADER}{n},red,1\n") for n in (1, 2, 3)]
    shop.land("shop/items/.1.csv.swp", "litter")
    shop.run()
    parts[0].unlink()
    shop.run(rebuild=True)
    assert shop.sql(IDS) == [(1,), (2,), (3,)]
    parts[1].write_text(f"{HEADER}9,red,1\n")
    assert "items/1.csv has left landing" in shop.run(ok=False).error


def test_a_file_that_is_put_back_is_loaded_again(shop):
    for item in (7, 8, 7):
        shop.land("shop/items.csv", f"{HEADER}{item},red,1\n")
        shop.run()
        assert shop.sql(IDS) == [(item,)]


def test_a_renamed_or_touched_file_is_not_loaded_again(shop):
    shop.run()
    (shop.folder / "landing/shop/items.csv").rename(shop.folder / "landing/shop/Items (1).CSV")
    shop.run()
    assert shop.history("shop_bronze.items")[0]["reused"]


def test_an_optional_source_is_empty_until_its_first_file_which_has_no_baseline(workshop):
    workshop.python(
        "notes",
        """
        notes = Source("shop_bronze.notes", "Notes.", columns=[Field("note", "STRING")],
                       checks=Checks(min_rows=1, max_change={"COUNT(*)": "5%"}), optional=True)
        """,
    )
    workshop.model("shop_gold.notes", "", "SELECT * FROM shop_bronze.notes")
    workshop.run()
    assert workshop.history("shop_bronze.notes")[0]["absent"]
    assert workshop.sql("FROM shop_gold.notes") == []
    workshop.land("shop/notes.csv", "note\nhello\n")
    workshop.run()
    assert workshop.sql("FROM shop_gold.notes") == [("hello",)]


def test_real_files_never_join_a_published_sample(shop):
    real = shop.folder / "landing/shop/items.csv"
    text = real.read_text()
    real.unlink()
    sample = shop.land("shop/synthetic/items.csv", f"{HEADER}9,red,1\n")
    shop.run()
    assert shop.history("shop_bronze.items")[0]["synthetic"]
    sample.unlink()
    real.write_text(text)
    assert "sample shop --remove" in shop.run(ok=False).error
    assert shop.sql(IDS) == [(9,)]
