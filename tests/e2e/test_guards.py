"""Wheels that would fail their users: each is refused or warned of, with the key that accepts it."""

import json
import re
import struct

import abi3info
import pytest

from support import stand_in_images
from support.checkouts import warnings_of, write
from support.harness import DEMO_C, ROOT
from support.workshop import WHEELWORKS, audit, findings, run, write_zip

FALLS_BACK = """
try:
    setup(name="demo", version="1.0", ext_modules=[Extension("demo", ["demo.c"])], py_modules=["slow"])
except SystemExit:
    setup(name="demo", version="1.0", py_modules=["slow"])
"""


def setup_of(more="", **extension):
    options = "".join(f", {name}={value!r}" for name, value in extension.items())
    return f"setup(name='demo', version='1.0', ext_modules=[Extension('demo', ['demo.c']{options})], {more})"


def build(project, setup, code=DEMO_C, expect=0, **sections):
    write(
        project.path / "src",
        {"setup.py": "from setuptools import *\n" + setup, "demo.c": code, "good.c": "", "slow.py": ""},
    )
    project.recipe(
        "".join(f"{key}: {json.dumps(it)}\n" for key, it in {"python": "3.12", **sections}.items())
        + "source: {path: src}"
    )
    return project.build(expect=expect)


ABI3 = "options={'bdist_wheel': {'py_limited_api': 'cp39'}}"
REFUSED = {
    "no-native-code": (
        setup_of("py_modules=['slow']", optional=True),
        "#include <missing.h>",
        "holds no native code",
    ),
    "pure": (
        FALLS_BACK,
        "#include <missing.h>",
        "the extension demo failed to build: demo.c:1:10: fatal error: missing.h",
    ),
    "missing-extension": (
        "setup(name='demo', version='1', packages=[], ext_modules=["
        "Extension('demo', ['demo.c'], optional=True), Extension('good', ['good.c'])])",
        "#include <missing.h>",
        "lacks a module, since the extension demo failed to build",
    ),
    "empty": ("setup(name='demo', version='1.0', packages=[])", "", "it is empty"),
    "nameless": ("setup(py_modules=['slow'], name='UNKNOWN')", "", "it has no name"),
    "abi3": (
        setup_of(ABI3, py_limited_api=True),
        DEMO_C + "void *f(void) { return PyType_GetName(0) ? PyCode_NewEmpty(0, 0, 0) : 0; }",
        "demo.abi3.so needs what the stable ABI of Python 3.9 lacks: .*PyType_GetName .stable since 3.11",
    ),
    "unloadable": (
        setup_of(),
        DEMO_C + "int forgotten(void); int f(void) { return forgotten(); }",
        r"demo.cpython-312-\S+.so cannot be loaded: undefined symbol: forgotten",
    ),
}


@pytest.mark.parametrize("kind", REFUSED)
def test_a_wrong_wheel_fails_the_run_until_the_recipe_accepts_it(project, kind):
    setup, code, message = REFUSED[kind]
    said = " ".join(build(project, setup, code, expect=1).out.split())
    assert re.search(message, said) and f"allow: [{kind}]" in said and not project.wheels()
    assert not warnings_of(build(project, setup, code, repair={"allow": [kind]}))
    assert project.wheels()


def test_a_project_that_switched_off_abi3audit_keeps_its_choice(project):
    project.write("pyproject.toml", '[tool.cibuildwheel]\naudit-command = ""')
    assert "repair:\n  allow: [abi3]\n" in project.run("init", "--print").out


def test_a_misspelt_guard_is_refused(project):
    assert "did you mean `unloadable`" in build(project, "", repair={"allow": "unloadible"}, expect=2).err


def test_a_silent_fall_back_fails(project):
    setup = "setup(name='demo', version='1.0', ext_modules=%s, py_modules=['slow'])  # context_modules"
    assert "is pure Python, though" in build(project, setup % "list()", expect=1).out
    build(project, "context_modules = 1\n" + setup % "[]")
    build(project, setup % " None")


OWN_COMMAND = """
from setuptools.command.build_ext import build_ext
class Own(build_ext):
    def build_extension(self, extension):
        if extension.name == "made":
            raise errors.CompileError("make failed")
        super().build_extension(extension)
    def build_extensions(self):
        try:
            self.build_extension(Extension("probe", ["good.c"], extra_compile_args=["-no-such-option"]))
        except errors.CompileError:
            pass
        super().build_extensions()
modules = [Extension("demo", ["demo.c"]), %s]
setup(name="demo", version="1.0", packages=[], ext_modules=modules, cmdclass={"build_ext": Own})
"""


def test_a_projects_own_command_may_probe_but_not_drop_an_extension(project):
    setup = "from setuptools import errors" + OWN_COMMAND
    build(project, setup % "")
    assert (
        "extension made failed"
        in build(project, setup % "Extension('made', [], optional=True)", expect=1).out
    )


def test_flags_that_raise_the_baseline_fail_although_another_language_stays_plain(project):
    write(project.path / "src", {"plain.cpp": ""})
    modules = "[Extension('demo', ['demo.c']), Extension('plain', ['plain.cpp'])]"
    setup = f"setup(name='demo', version='1.0', packages=[], ext_modules={modules})"
    run = build(project, setup, expect=1, build={"env": {"CFLAGS": "-O2 -march=x86-64-v3"}})
    assert "-march=x86-64-v3 in CFLAGS" in run.out
    build(project, setup, build={"env": {"CFLAGS": "-O2 -march=x86-64-v2"}})


FOR_ANY_PYTHON = """
from setuptools.command.bdist_wheel import bdist_wheel
class Tagging(bdist_wheel):
    def get_tag(self):
        return "py3", "none", super().get_tag()[2]
"""


def test_a_library_for_ctypes_may_have_a_modules_name(project):
    build(project, FOR_ANY_PYTHON + setup_of("cmdclass={'bdist_wheel': Tagging}"), "int answer;")
    assert "-py3-none-" in project.wheels()[0].name


SECOND_TRY = """
def attempt(*modules):
    setup(name="demo", version="1.0", packages=[], ext_modules=[Extension("good", ["good.c"]), *modules])
try:
    attempt(Extension("demo", ["demo.c"], libraries=["missing"]))
except SystemExit:
    attempt(%s)
"""


def test_a_second_try_must_bring_the_extension_that_failed(project):
    assert "--allow missing-extension" in build(project, SECOND_TRY % "", expect=1).out
    build(project, SECOND_TRY % "Extension('demo', ['demo.c'])")


def test_an_extension_may_count_on_an_excluded_library_or_on_its_package(project):
    library = "mkdir -p $PREFIX/lib; echo 'int gpu;' | gcc -shared -xc - -o $PREFIX/lib/libgpu.so"
    sections = {"libraries": {"gpu": {"run": library}}, "repair": {"exclude": "libgpu.*"}}
    build(project, setup_of(libraries=["gpu"]), DEMO_C + "extern int gpu; int *p = &gpu;", **sections)

    preload = "import ctypes, glob; ctypes.CDLL(glob.glob(__path__[0] + '/core.*')[0], ctypes.RTLD_GLOBAL)"
    write(project.path / "src", {"pkg/__init__.py": preload, "core.c": "int shared;"})
    modules = "[Extension('pkg.core', ['core.c']), Extension('pkg.demo', ['demo.c'])]"
    setup = f"setup(name='pkg', version='1', packages=['pkg'], ext_modules={modules})"
    build(project, setup, DEMO_C + "extern int shared; int *p = &shared;")


def test_an_extension_that_crashes_as_it_loads_fails_a_test_that_never_imports_it(project):
    code = DEMO_C + "__attribute__((constructor)) static void early(void) { abort(); }"
    assert "early in demo.cpython-312" in build(project, setup_of(), code, test={"run": "true"}, expect=1).out


def library_with(option, static=False):
    made = "ar rc lib/libf.a /tmp/f.o" if static else "gcc -shared /tmp/f.o -o lib/libf.so"
    return f"mkdir -p lib; echo 'int f;' | gcc {option} -fPIC -c -xc - -o /tmp/f.o; {made}"


def with_rust(flags, kind):
    return {
        "tools": ["rust"],
        "build": {
            "before": f"cargo new -q --lib --vcs none /tmp/f; mkdir /tmp/f/.cargo; cd /tmp/f\n"
            f"printf '[build]\\nrustflags = [\\n{flags}\\n]' >.cargo/config.toml\n"
            f"cargo rustc -q --offline --crate-type {kind}",
            "env": {"LIBRARY_PATH": "/tmp/f/target/debug", "LD_LIBRARY_PATH": "/tmp/f/target/debug"},
        },
    }


WITH_LIBRARY = setup_of(libraries=["f"], extra_link_args=["-Wl,-u,f"])
FORTRAN_LIBRARY = (
    "cd $PREFIX; mkdir lib; echo end | gfortran -mavx2 -fPIC -shared -x f95 -ffree-form - -o lib/libf.so"
)
FULL_NAME = "/opt/toolchain/bin/x86_64-conda-linux-gnu-gcc"


def stripping(options):
    """A recipe's sections, for a link that ends with `strip OPTIONS`."""
    script = f'gcc -shared -Wl,--gc-sections "$@" && strip {options} "${{@: -1}}"'
    return {"build": {"before": f"echo '{script}' >/tmp/link", "env": {"LDSHARED": "bash /tmp/link"}}}


NEWER_PROCESSORS = {
    "an option": (setup_of(extra_compile_args=["-march=native"]), {}, "-march=native"),
    "stripped of comments": (
        setup_of(extra_compile_args=["-mavx2"]),
        stripping("-R .comment -R .note*"),
        "-mavx2",
    ),
    "stripped of all that is not loaded": (
        setup_of(extra_compile_args=["-march=native"]),
        stripping("-R .comment -R .note* -R .wheelworks.processor"),
        "-march=native",
    ),
    "stripped after LTO": (
        setup_of(extra_compile_args=["-mavx2", "-flto"], extra_link_args=["-s", "-flto"]),
        {},
        "-mavx2",
    ),
    "a compiler's full name": (
        setup_of(),
        {"build": {"env": {"CC": FULL_NAME, "CFLAGS": "-march=x86-64-v3"}}},
        "-march=x86-64-v3",
    ),
    "clang": (
        setup_of(extra_compile_args=["-mavx2"]),
        {"tools": ["clang"], "build": {"env": {"CC": "/opt/tools/bin/clang"}}},
        "options for a newer processor",
    ),
    "a cross compiler": (
        setup_of(extra_compile_args=["-march=armv8.2-a"]),
        {"arch": "aarch64"},
        "-march or -mcpu for more than Armv8.0",
    ),
    "fortran": (
        WITH_LIBRARY,
        {"tools": ["gfortran"], "libraries": {"f": {"run": FORTRAN_LIBRARY}}},
        "-mavx2",
    ),
    "a bundled library": (
        WITH_LIBRARY,
        {"libraries": {"f": {"run": "cd $PREFIX; " + library_with("-march=native")}}},
        "-march=native",
    ),
    "an archive that prepare left": (
        WITH_LIBRARY,
        {
            "prepare": "cd /usr/local; " + library_with("-march=haswell", static=True),
            "build": {"env": {"LDFLAGS": "-L/usr/local/lib"}},
        },
        "-march for a newer processor",
    ),
    "rust": (WITH_LIBRARY, with_rust('"-C", "target-cpu=native"', "cdylib"), "target-cpu=native"),
    "an archive of rust": (WITH_LIBRARY, with_rust('"-Ctarget-feature=+fma"', "staticlib"), "+fma"),
}


@pytest.mark.parametrize("way", NEWER_PROCESSORS)
def test_code_that_older_processors_cannot_run_is_refused(project, way):
    setup, sections, option = NEWER_PROCESSORS[way]
    said = " ".join(build(project, setup, expect=1, **sections).out.split())
    assert re.search(rf"compiled with \S*{re.escape(option)}", said) and "--allow native-cpu" in said
    if way == "an option":
        build(project, setup, repair={"allow_isa_extensions": True}, **sections)


@pytest.mark.slow
def test_a_pulled_images_gcc_is_judged_too_under_a_prefixed_name(project):
    project.write("image.yaml", json.dumps(stand_in_images.debian("amd64")))
    archive = library_with("-mavx2", static=True).replace("gcc", "x86_64-linux-gnu-gcc-12")
    prepare = f"cd /usr; {archive}"
    sections = {"image": "image.yaml", "python": "3.11"}
    assert "-mavx2" in build(project, WITH_LIBRARY, prepare=prepare, expect=1, **sections).out
    build(project, WITH_LIBRARY, prepare=prepare.replace("-mavx2", ""), **sections)


def test_probes_and_code_that_is_chosen_at_run_time_are_fine(project):
    probe = "echo 'int main() {}' > /tmp/p.c; gcc -march=native -Werror -pedantic -c /tmp/p.c -o /tmp/p.o"
    modules = "Extension('demo', ['demo.c']), Extension('fast', ['good.c'], extra_compile_args=['-mavx2'])"
    setup = f"setup(name='demo', version='1', ext_modules=[{modules}])"
    assert not warnings_of(build(project, setup, build={"before": probe, "env": {"CFLAGS": "-msse4.2"}}))


def test_a_warning_of_the_repair_comes_also_from_a_shared_cache(project, tmp_path):
    said = warnings_of(
        build(project, setup_of(), DEMO_C + f"// {project.salt}", repair={"exclude": ["libnone.so"]})
    )
    assert "libnone.so matched nothing" in said

    shared = ["--remote-cache", (tmp_path / "shared").as_uri()]
    project.build(*shared, "--remote-cache-write")
    project.cache = tmp_path / "empty"
    elsewhere = project.build(*shared)
    assert "demo/cp312/repair" not in elsewhere.changed and said in warnings_of(elsewhere)


def test_the_stable_abi_table_is_cpythons():
    rows = [line.split() for line in (ROOT / "src/formats/wheel/stable_abi.txt").read_text().splitlines()]
    ours = {symbol: row[0] for row in rows if row and row[0] != "#" for symbol in row[1:]}
    elsewhere = ("MS_WINDOWS", "USE_STACKCHECK", "Py_REF_DEBUG")
    items = [*abi3info.FUNCTIONS.values(), *abi3info.DATAS.values()]
    assert ours == {
        it.symbol.name: str(it.added) for it in items if not it.ifdef or it.ifdef.name not in elsewhere
    }


def foreign_wheel(folder, tag, member, code="int f(void) { return 1; }", machine=None):
    (folder / "m.c").write_text(code)
    run("gcc", "-shared", "-fPIC", "-nostdlib", "m.c", "-o", "m.so", cwd=folder)
    content = bytearray((folder / "m.so").read_bytes())
    if machine:
        struct.pack_into("<H", content, 18, machine)
    info = {
        "WHEEL": f"Wheel-Version: 1.0\nTag: {tag}\n",
        "METADATA": "Name: demo\nVersion: 1\n",
        "RECORD": "",
    }
    files = {member: bytes(content)} | {f"demo-1.dist-info/{name}": text for name, text in info.items()}
    return write_zip(folder / f"demo-1-{tag}.whl", files)


def test_audit_and_repair_judge_the_stable_abi_too(tmp_path):
    code = "void Py_GetConstant(int); void f(void) { Py_GetConstant(0); }"
    old, new = (
        foreign_wheel(tmp_path, f"{tag}-abi3-linux_x86_64", "m.abi3.so", code) for tag in ("cp39", "cp313")
    )
    assert findings(audit(old, expect=1), "abi3")[0]["symbols"] == ["Py_GetConstant"]
    assert audit(new)["ok"]
    run(WHEELWORKS, "repair", old, cwd=tmp_path, expect=1)
    run(WHEELWORKS, "repair", old, "--allow-unstable-abi", cwd=tmp_path)


def test_a_musl_module_that_needs_no_library_is_for_musl(tmp_path):
    member = "m.cpython-313-x86_64-linux-musl.so"
    wheel = foreign_wheel(tmp_path, "cp313-cp313-linux_x86_64", member)
    assert audit(wheel)["tag"] == "musllinux_1_2_x86_64"
    assert "musllinux_1_2_x86_64.whl" in run(WHEELWORKS, "repair", wheel, cwd=tmp_path).stdout
    run(WHEELWORKS, "repair", wheel, "--tag=manylinux_2_28", cwd=tmp_path, expect=1)
    audit(foreign_wheel(tmp_path, "cp313-cp313-manylinux_2_17_x86_64", member), expect=1)


@pytest.mark.parametrize(
    "tag", ["cp313-cp313-linux_x86_64", "cp313-cp313-manylinux_2_17_x86_64", "py3-none-any"]
)
def test_a_module_for_a_machine_without_a_level_gets_none(tmp_path, tag):
    sparc = 43
    wheel = foreign_wheel(tmp_path, tag, "m.cpython-313-sparc64-linux-gnu.so", machine=sparc)
    assert "manylinux" not in audit(wheel, expect=1)["tag"]
    run(WHEELWORKS, "repair", wheel, cwd=tmp_path, expect=1)
    assert not list(tmp_path.glob("wheelhouse/*"))
