"""What a Python project's files declare, and which of those packages its tests get."""

import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from support.projects import files_of

from canonset.projects.python import locks, poetry
from canonset.projects.python.declaration import RUNTIME
from canonset.projects.python.requirements import declared
from canonset.projects.python.wanted import package_for, wanted

GIT = "https://example.invalid/tools.git"


def chosen(texts):
    files = files_of(texts)
    return set(wanted(files, declared(files))) - {Requirement("pytest")}


def requirements(*lines):
    return set(map(Requirement, lines))


@pytest.mark.parametrize(
    "script",
    [
        "setup(install_requires=['mpmath>=%s' % '0.19', 'six'])",
        "V = '0.19'\nsetup(install_requires=['mpmath>=' + V, 'six'])",
        "setup(install_requires=['six'] + [f'a{b}', 'x'.upper()] + more('file'))",
        "setup(install_requires=['six'])\nhelper(install_requires=['other'])",
    ],
)
def test_reading_setup_py_invents_no_name(script):
    assert chosen({"setup.py": script}) == requirements("six")


def test_an_odd_escape_in_setup_py_prints_no_warning():
    code = "import sys, canonset.projects.python.setup_script as s; s.arguments(sys.argv[1])"
    done = subprocess.run([sys.executable, "-Walways", "-c", code, r"'\d'"], capture_output=True)
    assert (done.returncode, b"escape" in done.stderr) == (0, False)


def test_a_path_dependency_is_linked_and_brings_its_own_requirements():
    files = files_of(
        {
            "pyproject.toml": """
                [project]
                name = "calc"
                dependencies = ["core[fast]>=1", "units", "beside"]
                [tool.uv]
                workspace.members = ["packages/*"]
                sources.core.workspace = true
                sources.units.path = "libs/units"
                sources.beside.path = "../beside"
            """,
            "packages/a/pyproject.toml": """
                [project]
                name = "Core"
                dependencies = ["attrs", "calc", "units"]
                optional-dependencies = { fast = ["numpy"], other = ["scipy"] }
            """,
            "libs/units/setup.py": "setup(name='units', install_requires=['six'])",
        }
    )
    found = declared(files)
    assert set(wanted(files, found)) == requirements("attrs", "numpy", "six", "pytest")
    assert found.local == ["libs/units", "packages/a"]
    assert found.notes == ["beside is left out: its path is not a package in this repository."]
    assert [package_for(name, found) for name in ("core", "units", "beside")] == [None] * 3


@pytest.mark.parametrize(
    ("path", "template"),
    [
        ("requirements.txt", "-e ./libs/units"),
        ("requirements.txt", "libs/units"),
        ("pyproject.toml", "tool.poetry.dependencies.units.path = 'libs/units'"),
        ("pyproject.toml", "project.dependencies = ['units @ {root:uri}/libs/units']"),
        ("pyproject.toml", "project.dependencies = ['units@file:///${PROJECT_ROOT}/libs/units']"),
    ],
)
def test_each_way_to_write_a_path_is_followed(path, template):
    units = "setup(name='units', install_requires=['six'])"
    assert chosen({path: template, "libs/units/setup.py": units}) == requirements("six")


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("pyproject.toml", f"project.dependencies = ['tools @ git+{GIT}@v1']"),
        ("pyproject.toml", f"tool.poetry.dependencies.tools = {{ git = '{GIT}', tag = 'v1' }}"),
        (
            "pyproject.toml",
            f"project.dependencies = ['tools>=1']\n"
            f"tool.uv.sources.tools = {{ git = '{GIT}', rev = 'v1' }}",
        ),
    ],
)
def test_a_git_dependency_stays_a_direct_reference(path, text):
    texts = {path: text, "requirements-test.txt": "tools"}
    assert chosen(texts) == requirements(f"tools @ git+{GIT}@v1")


def test_a_git_dependency_for_development_is_left_out_with_a_note():
    lines = f"-e git+{GIT}#egg=tools\ngit+https://me:secret@example.invalid/b.git\nsix"
    files = files_of({"requirements-test.txt": lines, "tests/test_a.py": "import tools"})
    found = declared(files)
    assert set(wanted(files, found)) == requirements("six", "pytest")
    assert found.notes == [
        "git+https://example.invalid/b.git is left out, since the project gives it no name.",
        "tools is left out: it is for development, and is given by a URL.",
    ]
    assert package_for("tools", found).url == f"git+{GIT}#egg=tools"


def test_extras_that_name_each_other_are_followed_with_their_markers():
    project = """
        [project]
        name = "calc"
        [project.optional-dependencies]
        test = ["Calc[all_of]; os_name == 'posix'"]
        all-of = ["calc[fast,test]", "six; python_version < '3.9'"]
        fast = ["numpy[x]"]
    """
    assert chosen({"pyproject.toml": project}) == requirements(
        "numpy[x]; os_name == 'posix'", "six; python_version < '3.9' and os_name == 'posix'"
    )


def test_tox_gives_its_extras_and_constraints_but_no_version_of_one_factor():
    texts = {
        "setup.cfg": "[options.extras_require]\nsocks = PySocks\nother = scipy",
        "limits.txt": "six<2",
        "tests/test_a.py": "import django",
        "tox.ini": """
            [base]
            deps = six
            [testenv]
            extras = socks
            deps =
                -c{toxinidir}/limits.txt
                {[base]deps}
                !slim: mock
                django22: Django==2.2
                django32: Django==3.2
                lint: scipy
                {env:MORE:}
                poetry
        """,
    }
    assert chosen(texts) == requirements("PySocks", "six", "mock")
    assert package_for("django", declared(files_of(texts))) == Requirement("Django")
    assert declared(files_of(texts)).constraints == ["six<2"]


def test_poetrys_entries_keep_their_extras_markers_and_alternatives():
    project = """
        [tool.poetry.dependencies]
        python = "~2.7 || ^3.5"
        a = { version = "1.2.*", extras = ["x"], markers = "os_name == 'posix'" }
        b = [{ version = "^1", python = "<3.9" }, { version = ">=2 <3", python = ">=3.9" }]
        c = "^1.1 || ^3.0"
        d = { version = "*", optional = true }
    """
    found = declared(files_of({"pyproject.toml": project}))
    assert requirements(*found.groups[RUNTIME]) == requirements(
        "a[x]>=1.2,<1.3; os_name == 'posix'",
        "b>=1,<2; python_version < '3.9'",
        "b>=2,<3; python_version >= '3.9'",
        "c>=1.1,<4,!=2.*",
    )
    assert "3.8" in SpecifierSet(found.python)


VERSIONS = st.lists(st.integers(0, 3), min_size=1, max_size=3).map(lambda v: ".".join(map(str, v)))
RANGES = st.tuples(st.sampled_from(["^", "~", ">=", "<", "<=", ""]), VERSIONS).map("".join)


@given(st.lists(RANGES, min_size=2, max_size=3), VERSIONS)
def test_poetrys_alternatives_allow_whatever_one_of_them_allows(choices, version):
    if any(version in SpecifierSet(poetry.specifier(one)) for one in choices):
        assert version in SpecifierSet(poetry.specifier(" || ".join(choices)))


def test_a_compiled_requirements_file_is_a_lock_for_its_source():
    texts = {"requirements/tests.in": "trio", "requirements/tests.txt": "idna==3.1\ntrio==0.20"}
    assert chosen(texts) == requirements("trio")
    assert declared(files_of(texts)).locked == ["idna==3.1", "trio==0.20"]


OLD, NEW = "python_version < '3.11'", "python_version >= '3.11'"
LOCKS = {
    "uv.lock": f"""
        package = [
          {{ name = "calc", version = "1", source.editable = "." }},
          {{ name = "a", version = "1", source.registry = "", resolution-markers = ["{OLD}"] }},
          {{ name = "a", version = "2", source.registry = "", resolution-markers = ["{NEW}"] }},
          {{ name = "tools", version = "1", source.git = "{GIT}?tag=v1#abc" }},
        ]
    """,
    "poetry.lock": f"""
        [[package]]
        name = "tools"
        version = "1"
        source = {{ type = "git", url = "{GIT}", reference = "v1", resolved_reference = "abc" }}
        [[package]]
        name = "a"
        version = "2"
        python-versions = "^3.11"
        [[package]]
        name = "a"
        version = "1"
        python-versions = "*"
    """,
    "pdm.lock": f"""
        package = [
          {{ name = "calc", version = "1", path = "." }},
          {{ name = "a", version = "1", marker = "{OLD}" }},
          {{ name = "a", version = "2", marker = "{NEW}" }},
          {{ name = "tools", version = "1", git = "{GIT}", revision = "abc" }},
        ]
    """,
    "pylock.toml": f"""
        packages = [
          {{ name = "calc", directory.path = "." }},
          {{ name = "a", version = "1", marker = "{OLD}" }},
          {{ name = "a", version = "2", marker = "{NEW}" }},
          {{ name = "tools", vcs = {{ type = "git", url = "{GIT}", commit-id = "abc" }} }},
        ]
    """,
}


@pytest.mark.parametrize("name", LOCKS)
@pytest.mark.parametrize(("python", "pin"), [("3.10", "a==1"), ("3.12", "a==2")])
def test_a_lock_file_gives_the_version_for_each_python(name, python, pin):
    applying = set()
    for one in map(Requirement, locks.read(files_of({name: LOCKS[name]}), python).lines):
        if not one.marker or one.marker.evaluate({"python_version": python}):
            one.marker = None
            applying.add(one)
    assert applying == requirements(pin, f"tools @ git+{GIT}@abc")


def test_pipenvs_lock_is_read_with_its_development_packages():
    lock = {"default": {"a": {"version": "==1"}}, "develop": {"b": {"version": "==2"}}}
    assert locks.read(files_of({"Pipfile.lock": json.dumps(lock)}), "3.12").lines == [
        "b==2",
        "a==1",
    ]


VALUES = st.recursive(
    st.sampled_from(["'a'", "'.'", "'a @ file:b'", "1", "true"]),
    lambda inner: (
        inner.map("[{}]".format)
        | st.tuples(st.sampled_from(["a", "git", "path", "members", "version"]), inner).map(
            lambda pair: "{{ {} = {} }}".format(*pair)
        )
    ),
)
KEYS = (
    "project project.name project.dependencies project.optional-dependencies dependency-groups "
    "build-system.requires tool.uv.sources tool.uv.workspace tool.uv.constraint-dependencies "
    "tool.poetry.dependencies tool.poetry.group tool.hatch.envs tool.tox.env_run_base.deps package"
)


@given(st.sampled_from(KEYS.split()), VALUES)
def test_no_value_of_the_wrong_type_stops_the_reading(key, value):
    files = files_of(dict.fromkeys(["pyproject.toml", *LOCKS], f"{key} = {value}"))
    assert Requirement("pytest") in wanted(files, declared(files))
    assert locks.read(files, "3.12") is None


@pytest.mark.parametrize(
    ("texts", "names"),
    [
        (
            {
                "pyproject.toml": """
                    [project]
                    name = "calc"
                    dependencies = ["attrs>=20"]
                    optional-dependencies = { fast = ["numpy"], other = ["scipy"] }
                    [dependency-groups]
                    base = ["calc[fast]"]
                    tests = [{ include-group = "base" }, "mypy", "pytest<7"]
                    dev = ["PyYAML", "sphinx", "pytest-mock"]
                    [tool.pytest.ini_options]
                    addopts = "--cov=calc"
                """
            },
            "PyYAML attrs>=20 numpy pytest<7 pytest-cov pytest-mock",
        ),
        (
            {"pyproject.toml": '[tool.poetry.dependencies]\npython = "^3.8"\nrich = "^0.3.1"'},
            "rich<0.4,>=0.3.1",
        ),
        ({"setup.cfg": "[options]\ninstall_requires =\n  # why\n  six\n  toml"}, "six toml"),
        ({"setup.py": "A = ['six']\nsetup(install_requires=A, tests_require=A + ['b'])"}, "b six"),
        (
            {
                "requirements/test.txt": "\ufeff-r more.in\r\n-e .\r\nb==1 \\\r\n  --hash=sha256:0",
                "requirements/more.in": "a  # why",
                "docs/requirements.txt": "sphinx",
            },
            "a b==1",
        ),
    ],
)
def test_a_python_projects_requirements(texts, names):
    files = files_of(texts | {"tests/test_a.py": "import yaml"})
    found = sorted(set(map(str, wanted(files, declared(files)))))
    assert found == sorted([*names.split(), "pytest"])


@given(st.sampled_from("^~"), st.lists(st.integers(0, 12), min_size=1, max_size=3))
def test_a_range_of_poetrys_holds_its_own_version_and_not_the_next_major(sign, parts):
    version = ".".join(map(str, parts))
    allowed = SpecifierSet(poetry.specifier(sign + version))
    assert version in allowed
    assert str(parts[0] + 1) not in allowed


@given(st.sampled_from(["pyproject.toml", "setup.cfg", "setup.py", "requirements.txt"]), st.text())
def test_no_file_of_a_project_stops_the_reading(name, text):
    files = files_of({name: text})
    assert "pytest" in map(str, wanted(files, declared(files)))
