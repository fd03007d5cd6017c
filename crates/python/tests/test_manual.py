"""The manual's examples, and the docstrings."""

import doctest
import inspect
import re
import sys
import types

import pytest
from mypy import api as mypy

import tollgate


def run_examples(page, monkeypatch, **names):
    """Run a page's Python blocks in order, as one module."""
    text, module = page.read_text("utf-8"), types.ModuleType("__main__")
    monkeypatch.setitem(sys.modules, "__main__", module)
    vars(module).update(names)
    blocks = list(re.finditer(r"^```python\n(.*?)^```", text, re.MULTILINE | re.DOTALL))
    assert blocks
    for block in blocks:
        exec(compile("\n" * text.count("\n", 0, block.start(1)) + block[1], page, "exec"), vars(module))


@pytest.mark.parametrize("page", ["docs/python.md", "crates/python/README.md", "README.md"])
def test_the_examples_hold(repository, monkeypatch, page):
    run_examples(repository / page, monkeypatch)


def test_the_examples_on_spark_hold(repository, monkeypatch, spark):
    run_examples(repository / "docs/spark.md", monkeypatch, spark=spark)


def test_the_stub_in_the_manual_passes_mypy(repository, tmp_path):
    stub = re.search(r"^@engine\.declare.*?\n\n\n", (repository / "docs/python.md").read_text("utf-8"), re.M | re.S)
    source = f"from typing import Any\nengine: Any\n{stub[0]}"
    report, _, status = mypy.run(["--config-file=", f"--cache-dir={tmp_path}", "-c", source])
    assert status == 0, report


def test_the_example_in_the_docstring_holds():
    assert doctest.testmod(tollgate) == (0, 5)


def test_all_that_is_public_has_a_docstring_and_is_in_the_manual(repository):
    manual = (repository / "docs/python.md").read_text("utf-8")
    for name in tollgate.__all__:
        kind = getattr(tollgate, name)
        assert kind.__doc__ and name in manual, name
        for own, member in inspect.getmembers(kind, lambda it: inspect.isfunction(it) or isinstance(it, property)):
            assert own.startswith("_") or (member.__doc__ and own in manual), f"{name}.{own}"
