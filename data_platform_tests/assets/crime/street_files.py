"""Reads and writes street files with the csv module, and works out what the tables should hold."""

import csv
import zipfile
from collections import Counter

SAMPLE_MONTHS = ["2023-05", "2023-06", "2023-07"]  # the LSOA codes change in the second


def read(*paths):
    rows = []
    for path in paths:
        with path.open(encoding="utf-8-sig", newline="") as file:
            rows += csv.DictReader(file)
    return rows


def write(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def pack(path, files):
    with zipfile.ZipFile(path, "w") as archive:
        for file in files:
            archive.write(file, f"{file.name[:7]}/{file.name}")


def borough_in_name(row):
    return row["LSOA name"].rpartition(" ")[0] or None


def assert_tables_hold(sql, rows, borough=borough_in_name):
    def expected(*keys):
        return Counter(
            (row["Month"], *(key(row) if callable(key) else row[key] or None for key in keys))
            for row in rows
        )

    def counted(table, columns, count="sum(crimes)"):
        query = f"SELECT strftime(month, '%Y-%m'), {columns}, {count} FROM {table} GROUP BY ALL"
        return {tuple(key): crimes for *key, crimes in sql(query)}

    def identity(row):
        return row["Month"], row["Reported by"], row["Crime ID"]

    ids = Counter(map(identity, rows))
    assert counted("crime_bronze.street", "crime_id", "count(*)") == expected("Crime ID")
    assert counted(
        "crime_silver.crimes", "is_anti_social, is_unlocated, is_repeated_id", "count(*)"
    ) == expected(
        lambda row: row["Crime type"] == "Anti-social behaviour",
        lambda row: not row["LSOA code"],
        lambda row: bool(row["Crime ID"]) and ids[identity(row)] > 1,
    )
    assert counted("crime_gold.lsoa_monthly", "lsoa_code, crime_type") == expected(
        "LSOA code", "Crime type"
    )
    assert counted("crime_gold.borough_monthly", "borough, crime_type") == expected(
        borough, "Crime type"
    )
    assert counted("crime_gold.outcome_monthly", "crime_type, last_outcome_category") == expected(
        "Crime type", "Last outcome category"
    )
    longitude = r"regexp_extract(ST_AsText(point), '\((\S+) ', 1)::DOUBLE"
    assert counted("crime_gold.crime_map", f"borough, {longitude}", "count(*)") == expected(
        borough, lambda row: float(row["Longitude"]) if row["Longitude"] else None
    )
