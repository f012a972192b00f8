import pytest

from data_platform.samples import crime, life_expectancy, taxi


@pytest.mark.parametrize("sample", [crime, life_expectancy, taxi])
def test_a_file_is_the_same_whichever_other_months_are_written(tmp_path, sample):
    def contents(name, months):
        folder = tmp_path / name
        folder.mkdir()
        sample.write(folder, 0.0001, months)
        files = (path for path in folder.rglob("*") if path.is_file())
        return {(path.relative_to(folder), path.read_bytes()) for path in files}

    alone = contents("alone", ["2024-02"])
    assert alone and alone <= contents("together", ["2024-01", "2024-02"])
