"""What a domain's files declare their tables with."""

from data_platform.columns import Column
from data_platform.landing.arrivals import Arrival, files_named
from data_platform.landing.files import LandedFile, Unusable
from data_platform.landing.reader import Field, Layout
from data_platform.tables.contract import Bounds, Checks
from data_platform.tables.declaring.fitted import fit, load_estimator, regression_model
from data_platform.tables.declaring.polars_model import Input, polars_model
from data_platform.tables.declaring.source import Source
from data_platform.tables.declaring.steps import keep, note, set_aside
from data_platform.tables.parameters import Parameter

__all__ = [
    "Arrival",
    "Bounds",
    "Checks",
    "Column",
    "Field",
    "Input",
    "LandedFile",
    "Layout",
    "Parameter",
    "Source",
    "Unusable",
    "files_named",
    "fit",
    "keep",
    "load_estimator",
    "note",
    "polars_model",
    "regression_model",
    "set_aside",
]
