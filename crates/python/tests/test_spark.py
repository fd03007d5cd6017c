"""Real PySpark, with executors in other processes."""

import json
import os
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal

import pyarrow as pa
import pytest

import tollgate
import tollgate.spark
from tollgate import _arrow

RULE = """
if input.id == 7 { while true {} }
let net = input.items.sum(item => item.qty * item.price)
if input.id == 9 { throw 'no' } else if input.id == 11 { 'text' } else { net * (1 + vat(input.country)) }
"""
SCHEMA = "id long, country string, items array<struct<qty: int, price: decimal(10, 2)>>"


def order(number):
    items = [{"qty": at + 1, "price": Decimal("1.25")} for at in range(number % 5)]
    return {"id": number, "country": "XX" if number == 13 else "DK", "items": items}


def test_each_row_gives_what_it_does_on_one_machine(spark, engine):
    engine.function("vat", lambda country: {"DK": Decimal("0.25")}[country], price=20)
    program, orders = engine.compile(RULE), [order(number) for number in range(400)]
    frame = spark.createDataFrame(orders, SCHEMA).repartition(4)
    rows = sorted(tollgate.spark.apply(program, frame, returns="decimal(12, 4)", limit=10_000).collect())
    assert [row.items for row in rows] == [row.items for row in sorted(frame.collect())]
    failed = {row.id: row.error.kind for row in rows if row.error}
    assert failed == {7: "cost", 9: "thrown", 11: "mismatch", 13: "aborted"}
    assert rows[7].error.line == 2 and rows[11].error.message.startswith("result: expected a decimal(12, 4)")
    for row, given in zip(rows, orders, strict=True):
        try:
            outcome = program.run(given, limit=10_000)
            assert (row.value, row.cost) == (None if row.id == 11 else outcome.value, outcome.cost)
        except tollgate.Error as error:
            assert (row.value, row.cost) == (None, error.cost)


def test_the_rows_run_in_other_processes(spark, engine):
    engine.function("process", lambda: os.getpid(), price=1)
    frame = tollgate.spark.apply(engine.compile("process()"), spark.range(100, numPartitions=4), returns="long")
    processes = {row.value for row in frame.collect()}
    assert processes and not processes & {None, os.getpid()}


def test_the_value_is_json_by_default(spark, engine):
    engine.declare_global("plan")
    frame = spark.sql(
        "select map('a', 1) m, timestamp'2025-03-06 12:00:00' t, date'2025-03-06' d, null n, x'00' b, 1 value"
    )
    options = {"columns": ["m", "t", "d", "n"], "prefix": "rule_", "globals": {"plan": "gold"}}
    [row] = tollgate.spark.apply(engine.compile("[input, plan]"), frame, **options).collect()
    seen = {"m": {"a": 1}, "t": "2025-03-06T12:00:00+00:00", "d": "2025-03-06", "n": None}
    assert json.loads(row.rule_value) == [seen, "gold"] and row.rule_error is None and row.b == b"\0"


def test_a_row_that_cannot_go_in_spoils_no_other(spark, engine):
    frame = spark.sql("select id, date_add(date'2025-01-01', if(id = 2, 5000000, 0)) day from range(0, 5, 1, 1)")
    found = tollgate.spark.apply(engine.compile("{n: [input.id]}"), frame, returns="struct<n: array<int>>")
    rows = found.drop("day").collect()
    assert [row.error.kind if row.error else row.value.n for row in rows] == [[0], [1], "input", [3], [4]]


def test_mistakes_are_told_before_a_job_starts(spark, engine):
    program, frame = engine.compile("1"), spark.sql("select 1 as cost")
    with pytest.raises(ValueError, match="prefix"):
        tollgate.spark.apply(program, frame)
    with pytest.raises(ValueError, match="no columns named 'price'"):
        tollgate.spark.apply(program, frame, columns=["price"])
    with pytest.raises(TypeError, match="binary"):
        tollgate.spark.apply(program, frame, prefix="r_", returns="binary")


@pytest.mark.parametrize(
    ("kind", "value", "stored"),
    [
        (pa.int8(), 127.0, 127),
        (pa.float64(), 2**60 + 1, 2.0**60),
        (pa.float32(), 1e300, float("inf")),
        (pa.decimal128(4, 2), 1.005, Decimal("1.01")),
        (pa.timestamp("us", "UTC"), "2025-03-06T13:00:00+01:00", datetime(2025, 3, 6, 12, tzinfo=timezone.utc)),
        (pa.date32(), "2025-03-06T00:00:00Z", date(2025, 3, 6)),
        (pa.duration("us"), "PT1M30S", timedelta(seconds=90)),
        (pa.map_(pa.string(), pa.bool_()), {"a": True}, [("a", True)]),
        (pa.struct({"a": pa.string(), "b": pa.string()}), {"a": "x", "c": 1}, {"a": "x", "b": None}),
    ],
    ids=str,
)
def test_a_value_is_fitted_to_its_column(kind, value, stored):
    assert pa.array([_arrow.fitter(kind)(value)], kind).to_pylist() == [stored]


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        (pa.int8(), 128),
        (pa.int64(), 1.5),
        (pa.int64(), float("nan")),
        (pa.int64(), True),
        (pa.decimal128(4, 2), 100),
        (pa.decimal128(4, 2), float("nan")),
        (pa.timestamp("us", "UTC"), "soon"),
        (pa.duration("us"), "P99999999W"),
        (pa.map_(pa.string(), pa.bool_()), {None: True}),
        (pa.list_(pa.string()), "text"),
    ],
    ids=str,
)
def test_a_value_that_would_change_or_fail_its_batch_is_a_misfit(kind, value):
    with pytest.raises(_arrow.Misfit):
        _arrow.fitter(kind)(value)


def test_a_value_may_be_a_timestamp_at_any_depth(spark, engine):
    spark.conf.set("spark.sql.session.timeZone", "Europe/Paris")
    try:
        for source, returns, path in [
            ("time(60)", "timestamp", ""),
            ("{a: [time(60)]}", "a array<timestamp>", ".a[0]"),
        ]:
            found = tollgate.spark.apply(engine.compile(source), spark.range(1), returns=returns, columns=[])
            assert found.selectExpr(f"unix_seconds(value{path})").first()[0] == 60
    finally:
        spark.conf.set("spark.sql.session.timeZone", "UTC")


def test_a_column_may_have_any_name(spark, engine):
    frame = spark.range(1).selectExpr("1", "2", "3", "4", "5").toDF("a.b", "c`d", "left.out", "twice", "twice")
    found = tollgate.spark.apply(engine.compile("input"), frame, columns=["c`d", "a.b"], prefix="r.")
    assert found.columns == [*frame.columns, "r.value", "r.cost", "r.error"]
    assert found.first()[:6] == (1, 2, 3, 4, 5, '{"c`d":2,"a.b":1}')
    with pytest.raises(TypeError, match="list of names"):
        tollgate.spark.apply(engine.compile("input"), frame, columns="ab")
