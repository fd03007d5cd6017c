"""A program on each row of a Spark DataFrame. It needs the extra `tollgate[spark]`, on the executors too."""

import inspect
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

try:
    import pyarrow as pa
    from pyspark.sql import DataFrame
    from pyspark.sql.pandas.types import to_arrow_type
    from pyspark.sql.types import DataType, IntegerType, LongType, StringType, StructField, StructType
except ImportError as error:
    raise ImportError("tollgate.spark needs PySpark and PyArrow: pip install 'tollgate[spark]'") from error

from . import _arrow
from ._errors import Error
from ._limits import DEPTH, LIMIT, MEMORY
from ._program import Program
from ._vm import Vm

__all__ = ["apply"]

# An older PySpark has no such parameter, and takes UTC by itself.
_IN_UTC: dict[str, Any] = {"timezone": "UTC"} if "timezone" in inspect.signature(to_arrow_type).parameters else {}

_ERROR = StructType(
    [
        StructField("kind", StringType()),
        StructField("message", StringType()),
        StructField("line", IntegerType()),
        StructField("column", IntegerType()),
    ]
)


def apply(
    program: Program,
    rows: DataFrame,
    *,
    returns: DataType | str | None = None,
    columns: Sequence[str] | None = None,
    prefix: str = "",
    limit: int = LIMIT,
    memory: int = MEMORY,
    depth: int = DEPTH,
    globals: Mapping[str, object] | None = None,
) -> DataFrame:
    """Run a program on each row, and give the rows with three more columns: `value`, `cost` and `error`.

    The input is a map of the row's `columns`, all by default. `returns` is the Spark type of `value`, such as "double";
    without it the value is JSON text. `error` is null, or a struct of `kind`, `message`, `line` and `column`. A row
    that fails spoils no other. `prefix` goes before the three names. The limits hold for each row.
    """
    if isinstance(columns, str):
        raise TypeError(f"columns must be a list of names, such as [{columns!r}]")
    names = rows.columns if columns is None else list(columns)
    for name in names:
        if rows.columns.count(name) != 1:
            raise ValueError(f"the DataFrame has {rows.columns.count(name) or 'no'} columns named {name!r}")
    kind = DataType.fromDDL(returns) if isinstance(returns, str) else returns or StringType()
    added = [
        StructField(f"{prefix}value", kind),
        StructField(f"{prefix}cost", LongType()),
        StructField(f"{prefix}error", _ERROR),
    ]
    for field in added:
        if field.name.lower() in map(str.lower, rows.columns):
            raise ValueError(f"the DataFrame has a column {field.name!r} already, so give a `prefix`")
    options = {"limit": limit, "memory": memory, "depth": depth, "globals": globals}
    # PySpark reads a column's name as an expression, so `a.b` must travel under another.
    plain = rows.toDF(*(f"c{at}" for at in range(len(rows.columns))))
    results = [StructField(f"r{at}", field.dataType) for at, field in enumerate(added)]
    job = _Job(
        program,
        {name: rows.columns.index(name) for name in names},
        results,
        options | {"result": "json" if returns is None else "data"},
    )
    # Mistakes in the options are told here, and not by each executor.
    job.prepare()
    found = plain.mapInArrow(job.run, StructType([*plain.schema.fields, *results]))
    return found.toDF(*rows.columns, *(field.name for field in added))


@dataclass
class _Job:
    """What is sent to the executors."""

    program: Program
    columns: dict[str, int]
    """The name and the position of each column of the input."""
    added: list[StructField]
    options: dict[str, Any]

    def prepare(self) -> tuple[Vm, list[Any], _arrow.Fit]:
        types = [to_arrow_type(field.dataType, **_IN_UTC) for field in self.added]
        return Vm(self.program, **self.options), types, _arrow.fitter(types[0])

    def run(self, batches: Iterable[Any]) -> Iterator[Any]:
        vm, types, fit = self.prepare()
        for batch in batches:
            inputs = batch.select(list(self.columns.values()))
            rows = _arrow.rows(inputs.rename_columns(list(self.columns)) if self.columns else inputs)
            results = [_result(vm, row, fit) for row in rows]
            for at, (field, kind) in enumerate(zip(self.added, types, strict=True)):
                batch = batch.append_column(field.name, pa.array([result[at] for result in results], kind))
            yield batch


def _result(vm: Vm, row: object, fit: _arrow.Fit) -> tuple[object, int, tuple[str, str, int | None, int | None] | None]:
    if isinstance(row, _arrow.Unreadable):
        return None, 0, ("input", str(row), None, None)
    try:
        outcome = vm.run(row)
    except Error as error:
        cause = f": {error.__cause__}" if error.kind == "aborted" and error.__cause__ else ""
        message = (error.message + cause).encode(errors="replace").decode()
        return None, min(error.cost, 2**63 - 1), (error.kind, message, error.line, error.column)
    cost = min(outcome.cost, 2**63 - 1)
    try:
        return fit(outcome.value), cost, None
    except _arrow.Misfit as misfit:
        return None, cost, ("mismatch", f"result{misfit.path}: {misfit}", None, None)
