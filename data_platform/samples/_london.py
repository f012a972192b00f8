"""An invented London: a lattice bent into the city's outline and cut into LSOAs."""

import csv
import json
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from string import ascii_uppercase

import numpy as np
from numpy.typing import NDArray

from data_platform.samples._workbook import Row, write_workbook

CITY = "City of London"
OUTSIDE = "Epping Forest"
# Rough longitude and latitude of each borough, in the order of their district codes.
BOROUGHS = {
    CITY: (-0.09, 51.515),
    "Barking and Dagenham": (0.13, 51.55),
    "Barnet": (-0.21, 51.62),
    "Bexley": (0.14, 51.46),
    "Brent": (-0.27, 51.56),
    "Bromley": (0.05, 51.38),
    "Camden": (-0.16, 51.55),
    "Croydon": (-0.09, 51.36),
    "Ealing": (-0.33, 51.52),
    "Enfield": (-0.09, 51.65),
    "Greenwich": (0.05, 51.47),
    "Hackney": (-0.06, 51.55),
    "Hammersmith and Fulham": (-0.23, 51.49),
    "Haringey": (-0.11, 51.59),
    "Harrow": (-0.34, 51.60),
    "Havering": (0.22, 51.56),
    "Hillingdon": (-0.45, 51.54),
    "Hounslow": (-0.37, 51.47),
    "Islington": (-0.11, 51.54),
    "Kensington and Chelsea": (-0.19, 51.50),
    "Kingston upon Thames": (-0.28, 51.39),
    "Lambeth": (-0.12, 51.45),
    "Lewisham": (-0.02, 51.45),
    "Merton": (-0.20, 51.41),
    "Newham": (0.04, 51.53),
    "Redbridge": (0.08, 51.59),
    "Richmond upon Thames": (-0.31, 51.44),
    "Southwark": (-0.07, 51.48),
    "Sutton": (-0.18, 51.36),
    "Tower Hamlets": (-0.04, 51.52),
    "Waltham Forest": (-0.01, 51.59),
    "Wandsworth": (-0.19, 51.45),
    "Westminster": (-0.14, 51.51),
}
DISTRICT_CODES = {name: f"E09{number:06}" for number, name in enumerate(BOROUGHS, 1)}
DISTRICT_CODES[OUTSIDE] = "E07000072"
FIRST_CODE = 1_900_000  # past every real LSOA code, so the two never mix


@dataclass(frozen=True)
class Area:
    code: str
    name: str
    borough: str
    west: int
    east: int
    south: int


@dataclass(frozen=True)
class London:
    """Each cell of the map is two lattice steps square, so that it can be split in halves."""

    lattice: NDArray[np.float64]
    changes: list[tuple[Area, Area, str]]  # the 2011 area, the 2021 area, ONS's change indicator

    def areas(self, vintage: int) -> list[Area]:
        return list(dict.fromkeys(old if vintage == 2011 else new for old, new, _ in self.changes))

    def ring(self, area: Area) -> list[list[float]]:
        nodes = self.lattice[area.west : area.east + 1, area.south : area.south + 3]
        edges = [nodes[:, 0], nodes[-1, 1:2], nodes[::-1, 2], nodes[0, 1::-1]]
        return [point.tolist() for edge in edges for point in edge]

    def spots(self, area: Area) -> NDArray[np.float64]:
        """Two points inside the area. The publisher moves each crime to such a fixed spot."""
        west, east, south = area.west, area.east, area.south
        lower = self.lattice[west : west + 2, south : south + 2]
        upper = self.lattice[east - 1 : east + 1, south + 1 : south + 3]
        return np.array([lower.mean(axis=(0, 1)), upper.mean(axis=(0, 1))])


def invent(scale: float) -> London:
    side = min(70, max(20, round(70 * scale**0.25)))
    lattice = _lattice(side)
    boroughs = _boroughs(lattice[1::2, 1::2])
    msoas: dict[str, dict[tuple[int, int], int]] = {name: {} for name in DISTRICT_CODES}
    letters: Counter[str] = Counter()

    def area(cell: tuple[int, int], west: int, east: int) -> Area:
        borough = str(boroughs[cell])
        number = msoas[borough].setdefault((cell[0] // 2, cell[1] // 2), len(msoas[borough]) + 1)
        msoa = f"{borough} {number:03}"
        name = msoa + ascii_uppercase[letters[msoa]]
        code = f"E{FIRST_CODE + letters.total():08}"
        letters[msoa] += 1
        return Area(code, name, borough, west, east, 2 * cell[1])

    # One old area is shared out between two boroughs, so its code has two districts.
    shared = next(
        (x, side // 4) for x in range(side) if boroughs[x, side // 4] != boroughs[x + 1, side // 4]
    )
    changes = []
    for number, (x, y) in enumerate(np.ndindex(boroughs.shape)):
        cell, west, middle, east = (x, y), 2 * x, 2 * x + 1, 2 * x + 2
        whole = area(cell, west, east)
        if cell == shared:
            changes.append((whole, area(cell, west, middle), "X"))
            changes.append((whole, area((x + 1, y), middle, east), "X"))
        elif number % 31 == 7:
            changes += [(whole, area(cell, edge, edge + 1), "S") for edge in (west, middle)]
        elif number % 97 == 11:
            changes += [(area(cell, edge, edge + 1), whole, "M") for edge in (west, middle)]
        else:
            changes.append((whole, whole, "U"))
    return London(lattice, changes)


def _lattice(side: int) -> NDArray[np.float64]:
    """A square bent into a ragged ellipse, with its smallest cells in the middle."""
    steps = np.linspace(-1, 1, 2 * side + 1)
    x, y = np.meshgrid(steps, steps, indexing="ij")
    point = x * np.sqrt(1 - 0.35 * y**2) + 1j * y * np.sqrt(1 - 0.35 * x**2)
    radius, angle = np.abs(point), np.angle(point)
    ragged = 0.05 * np.sin(3 * angle + 1) + 0.04 * np.sin(7 * angle) + 0.02 * np.sin(13 * angle)
    point *= (0.5 + 0.45 * radius) * (1 + radius * ragged)
    return np.stack([-0.10 + 0.40 * point.real, 51.505 + 0.19 * point.imag], axis=-1).round(6)


def _boroughs(centres: NDArray[np.float64]) -> NDArray[np.str_]:
    """Each cell goes to the nearest borough. The north-east corner lies outside London."""
    names = np.array(list(BOROUGHS))
    offsets = centres[:, :, None] - np.array(list(BOROUGHS.values()))
    distances = np.hypot(0.62 * offsets[..., 0], offsets[..., 1])
    distances[..., 0] *= 2  # the City is one square mile
    boroughs: NDArray[np.str_] = names[distances.argmin(axis=-1)]
    boroughs.flat[distances.reshape(-1, len(names)).argmin(axis=0)] = names
    boroughs[-2:, -2:] = OUTSIDE
    return boroughs


def write_geography(folder: Path, london: London, residents: int, city_residents: int) -> None:
    (folder / "lsoa_2011").mkdir(parents=True)
    _write_lookup(folder / "LSOA11_to_LSOA21_to_LAD22.csv", london)
    _write_boundaries(folder / "london_lsoa_2021.geojson", london, london.areas(2021), "LSOA21")
    old_areas = london.areas(2011)
    for borough in BOROUGHS:
        areas = [area for area in old_areas if area.borough == borough]
        path = folder / "lsoa_2011" / f"{DISTRICT_CODES[borough]}.json"
        _write_boundaries(path, london, areas, "LSOA11")
    sheets: dict[str, list[Row]] = {"Front page": [[], [None, "Synthetic census of London LSOAs"]]}
    for year, share in ((2011, 0.93), (2021, 1.0)):
        sheets[str(year)] = _census(london, year, share * residents, share * city_residents)
    write_workbook(folder / "lsoa_census_population.xlsx", sheets)


def _write_lookup(path: Path, london: London) -> None:
    header = "LSOA11CD,LSOA11NM,LSOA21CD,LSOA21NM,CHGIND,LAD22CD,LAD22NM,LAD22NMW,ObjectId"
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(header.split(","))
        for number, (old, new, change) in enumerate(london.changes, 1):
            district = (DISTRICT_CODES[new.borough], new.borough, "")
            writer.writerow([old.code, old.name, new.code, new.name, change, *district, number])


def _write_boundaries(path: Path, london: London, areas: list[Area], prefix: str) -> None:
    features = [
        {
            "type": "Feature",
            "properties": {f"{prefix}CD": area.code, f"{prefix}NM": area.name},
            "geometry": {"type": "Polygon", "coordinates": [london.ring(area)]},
        }
        for area in areas
    ]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))


def _census(london: London, year: int, residents: float, city_residents: float) -> list[Row]:
    areas = [area for area in london.areas(year) if area.borough != OUTSIDE]
    in_city = np.array([area.borough == CITY for area in areas])
    usual = np.where(in_city, city_residents / in_city.sum(), residents / len(areas))
    counts = np.ceil(usual * np.random.default_rng(year).uniform(0.75, 1.25, len(areas)))
    return [
        ["LSOA code", "local authority name", "local authority code", "All usual residents"],
        *(
            [area.code, area.borough, DISTRICT_CODES[area.borough], int(count)]
            for area, count in zip(areas, counts, strict=True)
        ),
    ]
