"""What a domain's files declare their tables with."""

from data_platform.columns import Column
from data_platform.landing.arrivals import Arrival, files_named
from data_platform.landing.files import LandedFile, Unusable
from data_platform.landing.reader import Field, Layout
from data_platform.tables.contract import Bounds, Checks
from data_platform.tables.polars_model import Input, polars_model
from data_platform.tables.source import Source

__all__ = [
    "Arrival",
    "Bounds",
    "Checks",
    "Column",
    "Field",
    "Input",
    "LandedFile",
    "Layout",
    "Source",
    "Unusable",
    "files_named",
    "polars_model",
]
