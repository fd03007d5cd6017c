"""A rule on Spark, beside Python UDFs of the same rule. Each is timed on a cached DataFrame, and its sum is checked."""

import os
import sys
from statistics import median
from time import perf_counter
from typing import Any

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as sql

import tollgate
import tollgate.spark

ROWS = 100_000
ROUNDS = 3
RULE = "input.items.sum(item => item.qty * item.price) * (if input.country == 'DK' { 1.25 } else { 1.5 })"
ORDERS = f"""
    select id, if(id % 2 = 0, 'DK', 'FR') country,
        transform(sequence(1, 10), n -> struct(n qty, double(id % 100 + n) price)) items
    from range(0, {ROWS}, 1, 2)
"""


def gross(country: str, items: list[Any]) -> float:
    net: float = sum(item["qty"] * item["price"] for item in items)
    return net * (1.25 if country == "DK" else 1.5)


def session() -> SparkSession:
    """Two executors in processes of their own, reachable only from this machine."""
    home = os.path.dirname(sys.modules["pyspark"].__file__ or "")
    os.environ.update(PYSPARK_PYTHON=sys.executable, SPARK_HOME=home, SPARK_SCALA_VERSION="2.13")
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", SPARK_LOCAL_HOSTNAME="127.0.0.1")
    builder = SparkSession.Builder().master("local-cluster[2,1,1024]")
    builder.config("spark.driver.host", "127.0.0.1").config("spark.driver.bindAddress", "127.0.0.1")
    return builder.config("spark.ui.enabled", "false").config("spark.ui.showConsoleProgress", "false").getOrCreate()


def main() -> None:
    spark = session()
    orders = spark.sql(ORDERS).cache()
    assert orders.count() == ROWS
    program = tollgate.Engine().compile(RULE)

    def by_udf(*, arrow: bool) -> DataFrame:
        return orders.withColumn("value", sql.udf(gross, "double", useArrow=arrow)("country", "items"))

    ways = {
        "tollgate.spark.apply": tollgate.spark.apply(program, orders, returns="double", limit=50_000),
        "a Python UDF": by_udf(arrow=False),
        "a Python UDF over Arrow": by_udf(arrow=True),
    }
    expected = sum((385 + 55 * (row % 100)) * (1.5 if row % 2 else 1.25) for row in range(ROWS))
    times: dict[str, list[float]] = {name: [] for name in ways}
    for _ in range(1 + ROUNDS):
        for name, frame in ways.items():
            start = perf_counter()
            assert frame.agg(sql.sum("value")).collect()[0][0] == expected
            times[name].append(perf_counter() - start)
    for name, (_warming, *seconds) in times.items():
        print(f"{name:26}{median(seconds):6.2f} s{ROWS / median(seconds):10,.0f} rows a second")
    spark.stop()


if __name__ == "__main__":
    main()
