"""How a published table was made, told from the warehouse's records alone."""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping
from difflib import get_close_matches

from msgspec.structs import replace

from data_platform.errors import PlatformError
from data_platform.months import describe_months
from data_platform.warehouse.records import WHOLE, StoredTable, Tables, Version, visible

# By source table and file name, the file's hash.
Files = dict[str, dict[str, str]]
# By table and partition, a version's id.
Ids = Mapping[str, Mapping[str, str]]
_ID_LENGTH = 8


def landed_behind(tables: Tables) -> Files:
    """The landed files that these tables' rows come from. A view's inputs must be among them."""
    files: Files = {}
    for name, table in tables.items():
        for version in table.versions.values() if not table.view else ():
            for source, hashes in {**version.sources, name: version.hashes}.items():
                for file, content in hashes.items():
                    known = files.setdefault(source, {})
                    # Two inputs can stem from different deliveries under one name.
                    if known.setdefault(file, content) != content:
                        known[f"{file} ({content[:_ID_LENGTH]})"] = content
    return files


def facts(version: Version, most_files: int | None = None) -> Iterator[str]:
    """One version's own story, a line at a time."""
    yield (
        f"version {version.id[:_ID_LENGTH]}, built {version.time:%Y-%m-%d %H:%M:%S} UTC "
        f"by run {version.run_id[:_ID_LENGTH]}" + (", synthetic data" if version.synthetic else "")
    )
    if version.absent:
        yield "no file has landed yet"
    for name, value in version.parameters.items():
        yield f"parameter {name} = {json.dumps(value, ensure_ascii=False)}"
    for name, rows in version.rows_in.items():
        ids = version.inputs[name]
        months = "" if WHOLE in ids else f" {describe_months(ids)}"
        which = (
            f"{len(ids)} versions"
            if len(ids) != 1
            else f"version {min(ids.values()):.{_ID_LENGTH}}"
        )
        yield f"rows in: {rows:,} from {name}{months} ({which})"
    yield from (step.text for step in version.steps)
    yield f"rows out: {version.rows:,}"
    if version.accepted_change:
        yield f"change accepted: {version.accepted_change}"
    files = [pair for hashes in version.sources.values() for pair in hashes.items()]
    files += version.hashes.items()
    for name, content in files[:most_files]:
        yield f"file {name} (BLAKE3 {content})"
    if most_files is not None and len(files) > most_files:
        yield f"and {len(files) - most_files:,} more files, which `data-platform explain` lists"


def select(tables: Tables, name: str, month: str | None) -> Tables:
    """What reading this table, or one month of it, takes."""
    if name not in tables:
        raise PlatformError(f"{name} is not published.{_suggestion(name, tables)}")
    if month is None:
        return visible(tables, [name])
    chosen = visible(tables, [name], [month])
    if not any(table.monthly for table in chosen.values()):
        raise PlatformError(f"{name} is not monthly, so leave out the month.")
    for table in chosen.values():
        if table.monthly and not table.versions:
            months = describe_months(tables[table.name].versions)
            raise PlatformError(f"{table.name} has no month {month}. It has {months}.")
    return chosen


def explain(tables: Tables, name: str, column: str | None = None, month: str | None = None) -> str:
    """The table's story and then those of the tables behind it, back to the landed files."""
    chosen = select(tables, name, month)
    paragraphs = []
    followed: Collection[str] = tables
    if column is not None:
        names = [c.name for c in tables[name].columns]
        if column not in names:
            raise PlatformError(f"{name} has no column {column}.{_suggestion(column, names)}")
        trail = list(_column_trail(tables, name, column, 0, set()))
        paragraphs.append("\n".join(line for _, line in trail))
        followed = {table for table, _ in trail}
    ids = {n: {p: v.id for p, v in table.versions.items()} for n, table in chosen.items()}
    paragraphs += _stories(tables, name, ids, followed, set())
    return "\n\n".join(paragraphs)


def _stories(
    tables: Tables, name: str, ids: Ids, followed: Collection[str], told: set[tuple[str, str]]
) -> Iterator[str]:
    table = tables.get(name)
    if table and table.view:
        # A view has no rows of its own: it shows the versions that its reader read.
        if (name, WHOLE) not in told:
            told.add((name, WHOLE))
            steps = [step.text for version in table.versions.values() for step in version.steps]
            yield _paragraph(name, [f"a view of {', '.join(table.needs)}", *steps])
        for parent in filter(followed.__contains__, table.needs):
            yield from _stories(tables, parent, ids, followed, told)
        return
    for partition, wanted in ids.get(name, {}).items():
        if (name, wanted) in told:
            continue
        told.add((name, wanted))
        title = f"{name} {partition}".strip()
        version = table.versions.get(partition) if table else None
        if table is None or version is None or version.id != wanted:
            gone = f"version {wanted[:_ID_LENGTH]} was read, and is no longer the published one"
            yield _paragraph(title, [gone, "the files behind it are listed above"])
            continue
        # Where the inputs are still published, their own paragraphs name the files.
        intact = all(_is_published(tables, n, version.inputs[n]) for n in version.rows_in)
        yield _paragraph(title, facts(replace(version, sources={}) if intact else version))
        for parent in _parents(table, version):
            if parent in followed or parent not in tables:
                yield from _stories(tables, parent, version.inputs, followed, told)


def _is_published(tables: Tables, name: str, ids: Mapping[str, str]) -> bool:
    return name in tables and ids == {p: v.id for p, v in tables[name].only(ids).versions.items()}


def _parents(table: StoredTable, version: Version) -> list[str]:
    # The version's own inputs too: the code may have changed since this month was built.
    return list(dict.fromkeys([*(n for n in table.reads if n in version.inputs), *version.rows_in]))


def _column_trail(
    tables: Tables, name: str, column: str, depth: int, seen: set[tuple[str, str]]
) -> Iterator[tuple[str, str]]:
    """Each line of the column's family tree, with the table that it is about."""
    table = tables.get(name)
    origins = table.lineage.get(column, []) if table else []
    line = f"{'  ' * depth}{'from ' if depth else ''}{name}.{column}"
    if origins and (name, column) in seen:
        yield name, f"{line} (as above)"
        return
    seen.add((name, column))
    doc = next((c.doc for c in table.columns if c.name == column), "") if table else ""
    yield name, f"{line}: {doc}" if doc and not (depth and origins) else line
    for origin in origins:
        yield from _column_trail(tables, *origin, depth + 1, seen)
    if table and not origins:
        # Such as COUNT(*), which depends on which rows there are and on no column.
        for parent in _ancestors(tables, name):
            yield parent, f"{'  ' * (depth + 1)}from the rows of {parent}"


def _ancestors(tables: Tables, name: str) -> list[str]:
    found = [name]
    for child in found:
        found += [p for p in tables[child].reads if p in tables and p not in found]
    return found[1:]


def _paragraph(title: str, lines: Iterable[str]) -> str:
    # A file's name may hold control characters, which would forge lines or drive the terminal.
    shown = (line if line.isprintable() else repr(line)[1:-1] for line in lines)
    return "\n  ".join([title, *shown])


def _suggestion(name: str, known: Collection[str]) -> str:
    close = get_close_matches(name, list(known), n=1)
    return f" Did you mean {close[0]}?" if close else ""
