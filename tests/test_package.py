import doctest
import importlib
import inspect
import os
import pkgutil
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from studies import require

import teamdb

ROOT = Path(__file__).parents[1]
SOURCE_FOLDERS = ("teamdb", "cli", "cypher", "etl", "reports")
PACKAGES = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]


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
    found = {
        ".".join(path.parent.relative_to(ROOT).parts)
        for top in SOURCE_FOLDERS
        for path in (ROOT / top).rglob("__init__.py")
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


def test_no_folder_has_more_than_a_dozen_modules():
    for package in PACKAGES:
        modules = pkgutil.iter_modules(importlib.import_module(package).__path__[:1])
        assert sum(not module.ispkg for module in modules) <= 12, package


def test_a_bare_import_is_light_and_resolves_every_documented_name(tmp_path):
    assert not imported_by("import teamdb", tmp_path) & {"torch", "pandas", "neo4j"}
    text = "".join(page.read_text(encoding="utf-8") for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")])
    names = set(re.findall(r"`(teamdb(?:\.\w+)+)[(`]", text)) - {"teamdb.cli", "teamdb.cypher"}
    assert {"teamdb.explain.evaluate", "teamdb.etl.follow"} <= names
    imported_by("\n".join(["import teamdb", "teamdb.__version__", *names]), tmp_path)


def public_functions():
    for name in teamdb.__all__:
        member = getattr(teamdb, name)
        members = [getattr(member, inner) for inner in member.__all__] if inspect.ismodule(member) else [member]
        yield from filter(inspect.isfunction, members)


def test_public_calls_name_and_document_every_keyword():
    # A pattern's own parameters can have any name.
    open_ended = {"pattern", "contrast"}
    for function in public_functions():
        for parameter in inspect.signature(function).parameters.values():
            assert parameter.kind != parameter.VAR_KEYWORD or function.__name__ in open_ended, function
            assert parameter.name == "db" or f"{parameter.name}:" in function.__doc__, (function, parameter.name)


@pytest.mark.slow
def test_an_installed_copy_works_from_a_clone_that_has_no_links(tmp_path):
    require(shutil.which("uv"), "uv is not on PATH")
    clone, installed = tmp_path / "clone", tmp_path / "installed"
    for folder in SOURCE_FOLDERS:
        shutil.copytree(ROOT / folder, clone / folder, ignore=shutil.ignore_patterns("__pycache__", *SOURCE_FOLDERS))
    for file in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / file, clone)
    subprocess.run(
        ["uv", "pip", "install", "--quiet", "--no-deps", "--python", sys.executable, "--target", installed, clone],
        check=True,
    )
    for needed in ("py.typed", "store/server/jars.txt", "reports/templates/debrief.html", "cypher/graph/states.cypher"):
        assert (installed / "teamdb" / needed).is_file()
    for start, source in ((clone, clone / "etl"), (tmp_path, installed / "teamdb" / "etl")):
        command = [sys.executable, "-c", "import teamdb.etl; print(teamdb.etl.__file__)"]
        printed = subprocess.check_output(
            command, cwd=start, env=os.environ | {"PYTHONPATH": str(installed)}, text=True
        )
        assert Path(printed.strip()).parent == source
