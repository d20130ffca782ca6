"""Asking a Python project's back end and lock file, and resolving against more than one index."""

import io
import tomllib
import uuid
import zipfile
from datetime import date

import pytest
from support import History, cli, codes, task, verify_with, write
from support.projects import files_of
from support.report import serving

from canonset.environments.base import Requirements
from canonset.errors import InstallError, MachineError
from canonset.model.tree import File
from canonset.projects.python import metadata
from canonset.projects.python.declaration import RUNTIME
from canonset.projects.python.pins import pinned, pins_of
from canonset.projects.python.wanted import wanted
from canonset.toolchains.python import Python

pytestmark = pytest.mark.slow

DAY = date(2025, 1, 15)
SETUP = """
    import os, sys
    from distutils.core import setup
    assert "egg_info" in sys.argv, "Any other command would compile for an hour."
    exec(open("calc/release.py").read())
    setup(
        name="calc", version=VERSION, packages=["calc"],
        install_requires=["mpmath>=%s" % "0.19"],
        extras_require={name.lower(): ["six; os_name == 'posix'"] for name in ["Test"]},
        entry_points={"pytest11": ["run%s = calc" % os.urandom(4).hex()]},
    )
"""


def test_the_back_end_is_asked_again_only_when_a_file_that_it_read_changes(runtime):
    texts = {"setup.py": f"{SETUP}    # {uuid.uuid4()}", "calc/release.py": "VERSION = '1.2'"}

    def ask(changes):
        return metadata.ask(files_of(texts | changes), "", DAY, "", runtime)

    first = ask({"calc/__init__.py": ""})
    assert (first.name, first.version, first.notes) == ("calc", "1.2", [])
    assert first.groups[RUNTIME] == ["mpmath>=0.19"]
    assert first.groups["test"] == ['six; os_name == "posix"']
    assert "[pytest11]" in first.entry_points
    assert ask({"calc/__init__.py": "changed = 1"}).entry_points == first.entry_points
    assert ask({"calc/release.py": "VERSION = '1.3'"}).version == "1.3"


def test_the_back_end_answers_on_an_old_python(runtimes):
    runtime = runtimes("native")
    try:
        runtime.prepare(Requirements(Python(), "3.6"))
    except MachineError as error:
        pytest.skip(str(error))
    for version in ("1.2", "1.3"):
        files = files_of({"setup.py": SETUP, "calc/release.py": f"VERSION = '{version}'"})
        found = metadata.ask(files, "3.6", date(2016, 1, 1), "", runtime)
        assert (found.version, found.groups[RUNTIME]) == (version, ["mpmath>=0.19"])


def test_what_a_back_end_asks_for_is_installed_before_it_answers(runtimes):
    backend = """
        import os
        def get_requires_for_build_wheel(config_settings=None):
            return ["six"]
        def prepare_metadata_for_build_wheel(folder, config_settings=None):
            import six
            os.mkdir(f"{folder}/calc.dist-info")
            with open(f"{folder}/calc.dist-info/METADATA", "w") as file:
                file.write("Name: calc\\nVersion: 1\\nRequires-Dist: idna\\n")
            return "calc.dist-info"
    """
    project = """
        project = { name = "calc", dynamic = ["dependencies"] }
        build-system = { requires = [], build-backend = "own", backend-path = ["tools"] }
    """
    files = files_of({"pyproject.toml": project, "tools/own.py": backend})
    found = metadata.ask(files, "", DAY, "", runtimes("auto"))
    assert (found.build, found.groups[RUNTIME]) == (["six"], ["idna"])


def test_a_back_end_that_fails_leaves_what_was_read_and_a_note(runtimes):
    files = files_of({"setup.py": "import absent\nsetup(install_requires=['six'])"})
    found = metadata.ask(files, "", DAY, "", runtimes("auto"))
    assert found.groups[RUNTIME] == ["six"]
    assert "No module named 'absent'" in found.notes[0]


def test_a_librarys_requirements_txt_gives_only_what_its_code_imports(runtimes):
    texts = {
        "setup.py": "import setuptools\nsetuptools.setup(name='calc', packages=['calc'])",
        "requirements.txt": "pytest\ninvoke\nsix",
        "calc/__init__.py": "import six",
        "tasks.py": "import invoke",
    }
    found = metadata.ask(files_of(texts), "", DAY, "", runtimes("auto"))
    assert {one.name for one in wanted(files_of(texts), found)} == {"pytest", "six"}


def locked_to(version):
    lock = f"""
        version = 1
        requires-python = ">=3.8"
        [[package]]
        name = "calc"
        version = "1"
        source = {{ editable = "." }}
        dependencies = [{{ name = "six" }}]
        [[package]]
        name = "six"
        version = "{version}"
        source = {{ registry = "https://example.invalid/simple" }}
    """
    project = "project = { name = 'calc', version = '1', dependencies = ['six'] }"
    return files_of({"pyproject.toml": project, "uv.lock": lock, "calc.py": ""})


@pytest.mark.parametrize(
    ("version", "pin", "note"),
    [
        ("1.15.0", "six==1.15.0", "pinned by uv.lock"),
        ("1.17.0", "six==1.17.0", "pinned by uv.lock"),  # It was released after the day.
        ("99", "six==1.16.0", "do not all resolve here"),
    ],
)
def test_a_lock_wins_over_the_day_if_it_resolves(runtimes, version, pin, note):
    runtime, day, notes = runtimes("auto"), date(2023, 1, 1), []
    found = metadata.ask(locked_to(version), "", day, "", runtime)
    assert pinned(runtime, "", ["six"], [day], found, notes) == [pin]
    assert note in notes[0]


def test_the_projects_own_name_comes_from_the_index_only_if_the_tree_shadows_it(runtimes):
    runtime, project = runtimes("auto"), "project = { name = 'six', version = '1' }"

    def pins(module):
        files, notes = files_of({"pyproject.toml": project, module: ""}), []
        found = metadata.ask(files, "", DAY, "", runtime)
        return pinned(runtime, "", ["python-dateutil==2.8.2"], [DAY], found, notes), notes

    assert "Another package depends on six" in pins("six.py")[1][-1]
    with pytest.raises(InstallError, match="six<0"):
        pins("deep/in/the/tree/six.py")


def test_a_workspaces_member_is_imported_from_the_tree_and_not_from_the_index(here):
    """The index has a package called six too, which lacks `double`."""
    history = History(here / "project")
    project = """
        project = { name = "calc", version = "1", dependencies = ["six"] }
        tool.uv = { workspace.members = ["libs/*"], sources.six.workspace = true }
    """
    start = {
        "pyproject.toml": project,
        "calc.py": "from six import double",
        "libs/six/pyproject.toml": "project = { name = 'six', dependencies = ['idna'] }",
        "libs/six/src/six.py": "import idna\ndef double(x): return x",
    }
    history.commit("Start", start)
    fix = {
        "libs/six/src/six.py": "import idna\ndef double(x): return 2 * x",
        "tests/test_calc.py": "import calc\ndef test_double(): assert calc.double(2) == 4",
    }
    cli("new", "task", "--repo", "project", "--commit", history.commit("Double", fix))
    environment = tomllib.loads((here / "task/task.toml").read_text())["environment"]
    assert environment["pythonpath"] == ["libs/six/src"]
    assert {"idna", "six"} & {pin.split("==")[0] for pin in environment["packages"]} == {"idna"}


def wheel(name, version):
    data, info = io.BytesIO(), f"{name}-{version}.dist-info"
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr(f"{name}.py", f"VERSION = '{version}'")
        metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
        archive.writestr(f"{info}/METADATA", metadata)
        tags = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
        archive.writestr(f"{info}/WHEEL", tags)
        archive.writestr(f"{info}/RECORD", "")
    return {f"{name}/{name}-{version}-py3-none-any.whl": data.getvalue()}


def test_an_extra_index_is_merged_with_the_main_one(runtime, tmp_path, monkeypatch):
    """It has a newer idna and an older six than the main index, and it gives no dates."""
    newer = f"99.{uuid.uuid4().int % 10**9}"  # No environment in the cache has this version.
    index = write(tmp_path / "index", wheel("idna", newer) | wheel("six", "0.1"))
    test = f"import idna\ndef test_it():\n    assert idna.VERSION == '{newer}'"
    with serving(index) as address:
        monkeypatch.setenv("PIP_EXTRA_INDEX_URL", address.replace("//", "//me:hunter2@"))
        pins = pins_of(runtime, "", ["idna", "six"], DAY)
        assert pins == [f"idna=={newer}", "six==1.17.0"]
        toml = f"environment.packages = {pins}"
        row = verify_with(runtime, task(tmp_path / "t", {"hidden/tests/test_i.py": test}, toml))
    assert (row.verdict, codes(row)) == ("valid", set())
    assert "hunter2" not in row.model_dump_json()


def test_a_package_that_is_given_by_a_url_is_pinned_to_it(runtimes, tmp_path):
    files = wheel("six", "0.1")
    with serving(write(tmp_path, files)) as address:
        reference = f"six @ {address}/{next(iter(files))}"
        assert pins_of(runtimes("auto"), "", [reference], DAY) == [reference]


def test_uv_exports_its_own_lock(runtimes):
    """Only uv follows the lock's graph, and so leaves out a package that nothing needs."""
    files = locked_to("1.15.0")
    unused = b'[[package]]\nname = "idna"\nversion = "3"\nsource = { registry = "index" }\n'
    files["uv.lock"] = File(files["uv.lock"].data + unused)
    assert metadata.ask(files, "", DAY, "", runtimes("auto")).locked == ["six==1.15.0"]


def test_an_old_source_distribution_is_built_with_a_setuptools_that_it_knows(runtimes):
    """MarkupSafe 1.0 imports setuptools.Feature, which was removed in release 46."""
    runtime = runtimes("native")
    try:
        runtime.prepare(Requirements(Python(), "3.8"))
    except MachineError as error:
        pytest.skip(str(error))
    sandbox = runtime.prepare(Requirements(Python(), "3.8", ("markupsafe==1.0",)))
    assert "markupsafe==1.0" in map(str.lower, sandbox.environment.packages)
