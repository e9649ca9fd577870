import doctest
import importlib
import pkgutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

PACKAGES = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]


def imported_by(code, tmp_path):
    script = f"import sys\n{code}\nprint(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True).split())


def test_examples_in_docstrings_are_true():
    names = {
        f"{package}.{module.name}"
        for package in PACKAGES
        for module in pkgutil.iter_modules(importlib.import_module(package).__path__)
    }
    results = {name: doctest.testmod(importlib.import_module(name)) for name in sorted(names)}
    assert [name for name, result in results.items() if result.failed] == []
    assert results["teamdb.etl.features.windows"].attempted > 0


def test_every_source_folder_is_packaged():
    root = Path(__file__).parents[1]
    found = {
        ".".join(path.parent.relative_to(root).parts)
        for top in ("teamdb", "cli", "cypher", "etl", "reports")
        for path in (root / top).rglob("__init__.py")
    }
    assert {name if name.startswith("teamdb") else f"teamdb.{name}" for name in found} == set(PACKAGES)


@pytest.mark.parametrize("arguments", [["--help"], ["query", "RETURN 1"]])
def test_light_commands_import_no_torch(db, tmp_path, arguments):
    code = f"from teamdb.cli.main import app\napp({arguments}, standalone_mode=False)"
    assert "torch" not in imported_by(code, tmp_path)


def test_training_and_search_need_no_database_driver(tmp_path):
    code = "import teamdb.learn.validation.skill, teamdb.explain.methods.example"
    modules = imported_by(code, tmp_path)
    assert "torch" in modules
    assert not modules & {"neo4j", "pandas", "psutil"}
