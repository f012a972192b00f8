import io
import uuid
import zipfile
from dataclasses import replace

import pytest
from click.testing import CliRunner

from data_platform.cli import main
from data_platform.errors import PlatformError
from data_platform.landing.folder import Landing
from data_platform.samples import crime
from data_platform_tests import emulators
from data_platform_tests.automation.conftest import Automated
from data_platform_tests.publishers import PoliceSite
from data_platform_tests.tables.conftest import ITEMS

pytestmark = pytest.mark.bigquery


@pytest.fixture(scope="module")
def storage(tmp_path_factory):
    with emulators.storage_emulator(tmp_path_factory.mktemp("storage")) as address:
        yield address


@pytest.fixture
def bucket(storage, monkeypatch, tmp_path):
    from google.cloud.storage import Client

    monkeypatch.setenv("STORAGE_EMULATOR_HOST", storage)
    bucket = Client(project="test-project").create_bucket(f"b{uuid.uuid4().hex}")
    monkeypatch.setenv("DATA_PLATFORM_LANDING", f"gs://{bucket.name}/in")
    monkeypatch.setenv("DATA_PLATFORM_HOME", str(tmp_path / "home"))
    return bucket


@pytest.fixture
def downloads(monkeypatch):
    """The names of the landed objects that were read, in whole or in part."""
    from google.cloud.storage import Blob

    names, download = [], Blob._prep_and_do_download

    def counted(blob, *arguments, **options):
        if ".data-platform" not in blob.name:
            names.append(blob.name)
        return download(blob, *arguments, **options)

    monkeypatch.setattr(Blob, "_prep_and_do_download", counted)
    return names


@pytest.fixture
def shop(workshop, bucket):
    workshop.settings = replace(workshop.settings, landing=f"gs://{bucket.name}/in/")
    workshop.python("items", ITEMS)
    return workshop


def items(price):
    return f"item_id,colour,price\n1,red,{price}\n"


def generations(bucket):
    return {blob.name: blob.generation for blob in bucket.list_blobs()}


def test_an_object_is_downloaded_once_even_by_a_machine_with_no_memory(shop, bucket, downloads):
    bucket.blob("in/shop/items.csv").upload_from_string(items(60))
    bucket.blob("in/shop/notes.txt").upload_from_string("Not a source.")
    shop.run()
    shop.run()
    assert shop.history("shop_bronze.items")[0]["reused"]
    elsewhere = Landing(replace(shop.settings, home=shop.folder / "elsewhere"))
    hashes = elsewhere.hashes(elsewhere.list("shop").files[:1])
    assert hashes == shop.history("shop_bronze.items")[0]["files"]
    assert downloads == ["in/shop/items.csv"]
    bucket.blob("in/shop/items.csv").upload_from_string(items(61))
    shop.run()
    assert shop.sql("SELECT price FROM shop_bronze.items") == [(61,)]


def test_a_zip_is_indexed_once_and_a_damaged_one_is_named(shop, bucket, downloads):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("items.csv", items(60))
    bucket.blob("in/shop/all.zip").upload_from_string(packed.getvalue())
    shop.run()
    assert shop.sql("SELECT price FROM shop_bronze.items") == [(60,)]
    downloads.clear()
    shop.run()
    assert downloads == []
    bucket.blob("in/shop/all.zip").upload_from_string(packed.getvalue()[:50])
    assert "/in/shop/all.zip is damaged" in shop.run(ok=False).error


def test_the_sensor_loads_new_objects_and_reads_none_while_idle(
    shop, bucket, downloads, monkeypatch
):
    daemon = Automated(shop, monkeypatch).load_definitions()
    bucket.blob("in/shop/items.csv").upload_from_string(items(60))
    assert daemon.watch() == ["items"]
    bucket.blob("in/shop/items.csv").upload_from_string(items(60))
    daemon.cursor = None
    assert daemon.watch() == []
    assert downloads == ["in/shop/items.csv"]
    bucket.blob("in/shop/items.csv").upload_from_string(items(61))
    assert daemon.watch() == ["items"]
    assert shop.sql("SELECT price FROM shop_bronze.items") == [(61,)]


def test_fetch_uploads_only_what_is_new(bucket, monkeypatch, tmp_path):
    crime.write(tmp_path / "sample", 0.001, ["2024-01"])
    name = "2024-01/2024-01-metropolitan-street.csv"
    with PoliceSite().serving(monkeypatch) as site:
        site.publish_folder(tmp_path / "sample")
        fetch = "fetch crime --from 2024-01 --to 2024-01"
        assert f"gs://{bucket.name}/in/crime: 2 landed" in CliRunner().invoke(main, fetch).output
        before = generations(bucket)
        assert CliRunner().invoke(main, fetch).exit_code == 0
    assert generations(bucket) == before
    landed = bucket.blob(f"in/crime/{name}").download_as_bytes()
    assert landed == (tmp_path / "sample" / name).read_bytes()


def test_a_sample_lands_and_is_removed_without_touching_anything_else(bucket):
    assert CliRunner().invoke(main, "sample life_expectancy").exit_code == 0
    assert "in/life_expectancy/synthetic/SYNTHETIC.txt" in generations(bucket)
    bucket.blob("in/life_expectancy/real.csv").upload_from_string("real")
    assert CliRunner().invoke(main, "sample life_expectancy --remove").exit_code == 0
    assert list(generations(bucket)) == ["in/life_expectancy/real.csv"]


def test_a_bucket_that_does_not_exist_is_named(shop):
    with pytest.raises(PlatformError, match="no bucket nowhere"):
        Landing(replace(shop.settings, landing="gs://nowhere")).list("shop")
