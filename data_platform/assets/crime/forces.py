"""The police forces taken from downloads and national archives."""

from data_platform.settings import setting

DEFAULT_FORCES = "metropolitan,city-of-london"
SLUG = r"\s*[a-z]+(-[a-z]+)*\s*"


def configured_forces() -> tuple[str, ...]:
    names = setting(
        "CRIME_FORCES",
        DEFAULT_FORCES,
        pattern=rf"{SLUG}(,{SLUG})*",
        expected=f"forces as data.police.uk's file names spell them, like {DEFAULT_FORCES}",
    )
    return tuple(dict.fromkeys(name.strip() for name in names.split(",")))
