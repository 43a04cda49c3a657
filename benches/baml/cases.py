#!/usr/bin/env python3
"""Runs BAML's parser on the labelled replies, and counts the outcomes. Needs `pip install baml-py pydantic`."""
import collections
import importlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from pydantic_core import to_jsonable_python

HERE = Path(__file__).resolve().parent
CASES = HERE.parents[1] / "tests/data/replies.jsonl"


def outcome(parse, case):
    from baml_py.errors import BamlError

    try:
        value = to_jsonable_python(parse(case["reply"]))
    except BamlError:
        return "missed" if case["verdict"] == "value" else "right"
    if case["verdict"] == "refuse":
        return "a value where an error is due"
    return "right" if value == case["value"] else "another value"


with tempfile.TemporaryDirectory() as folder:
    os.environ["BAML_LOG"] = "off"
    source = Path(folder, "baml_src")
    source.mkdir()
    shutil.copy(HERE / "types.baml", source)
    subprocess.run([Path(sys.executable).with_name("baml-cli"), "generate", "--no-version-check", "--from", source], check=True)
    sys.path.insert(0, folder)
    parsers = importlib.import_module("baml_client").b.parse
    # BAML has no type for any JSON.
    cases = [case for case in map(json.loads, CASES.read_text(encoding="utf-8").splitlines()) if case["type"] != "Any"]
    counts = collections.Counter(outcome(getattr(parsers, "Read" + case["type"]), case) for case in cases)
    print(len(cases), "replies:", dict(counts))
