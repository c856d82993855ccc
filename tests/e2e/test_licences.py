"""Each bundled library comes with its licence text, and the SBOM names it by its own package."""

import io
import json
import tarfile
import zipfile

import pytest

from support import stand_in_images
from support.file_server import reply
from support.harness import ROOT
from support.linked_module import HOST_PYTHON, bundled, components, licences, write_module, write_recipe
from support.workshop import run

MAKE = "gcc -shared -fPIC wing.c -o libwing.so"
WING = {"wing.c": "int wing(void) { return 42; }"}


def test_packages_have_their_texts_wherever_they_keep_them(project):
    prelude = "void hello(void), *nghttp2_version(int), *sqlite3_libversion(void), FT_Done_FreeType(void *);"
    value = "(hello(), FT_Done_FreeType(0), nghttp2_version(0) && sqlite3_libversion())"
    write_module(project, prelude, value, "hello.o -lgfortran -lnghttp2 -lsqlite3 -l:libfreetype.so.6", "src")
    project.write("src/hello.f90", "subroutine hello() bind(c)\n print *, 42\nend subroutine\n")
    libraries = {"some": {"package": ["libnghttp2=1.58.0", "libsqlite", "libfreetype6"], "without": ["icu"]}}
    write_recipe(
        project, tools=["gfortran"], libraries=libraries, build={"before": "gfortran -fPIC -c hello.f90"}
    )
    project.build()

    texts, named = licences(project.wheels()[0]), components(project.wheels()[0])
    assert set(texts) == set(named) and all(each["licenses"] and each["version"] for each in named.values())
    assert b"MIT" in texts["libnghttp2"] and b"FreeType Project" in texts["libfreetype6"]
    assert (
        b"GCC RUNTIME LIBRARY EXCEPTION" in texts["libgfortran5"] and b"public domain" in texts["libsqlite"]
    )


def test_a_recipes_library_without_a_licence_is_refused(project):
    write_module(project, "int wing(void);", "wing()", "-lwing", "src")
    project.write("wing/wing.c", WING["wing.c"])
    library = {"source": {"path": "wing"}, "run": f"{MAKE}; install -Dt $PREFIX/lib libwing.so"}
    write_recipe(project, libraries={"wing": library})
    said = " ".join(project.build(expect=1).out.split())
    assert "no licence text" in said and "`license_files`" in said and "--allow missing-license" in said

    project.write("wing/TERMS", "Fly freely.")
    write_recipe(project, libraries={"wing": library | {"license_files": ["TERMS"]}})
    project.build()
    assert licences(project.wheels()[0]) == {"wing": b"Fly freely."}


def tarball(files):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(f"wing-1.2/{name}")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return packed.getvalue()


@pytest.mark.parametrize("section", ["prepare", "build"])
def test_a_library_that_a_script_downloads_has_the_licence_of_its_source(site, section):
    project = site.project
    url = site.serve("/wing.tar", reply(200, tarball(WING | {"COPYING": "Fly freely."})))
    folder = "/usr/local/lib" if section == "prepare" else "/tmp/lib"
    write_module(project, "int wing(void);", "wing()", f"-L{folder} -Wl,-rpath,{folder} -lwing", "src")

    def build(then, **options):
        script = f"(cd /tmp; curl -sS {url} | tar -x; cd wing-1.2; {MAKE}; install -Dt {folder} *.so); {then}"
        step = {"run" if section == "prepare" else "before": script, "network": "pinned"}
        write_recipe(
            project, image="manylinux2014", tools=["cmake", "curl", "git", "wget"], **{section: step}
        )
        return site.build(**options)

    build("true")
    assert licences(project.wheels()[0]) == {"wing": b"Fly freely."}
    assert components(project.wheels()[0])["wing"]["version"] == "1.2"

    project.write("src/LICENSE.txt", "As with any bird that takes wing in a storm, no warranty is given.")
    assert "--allow missing-license" in build("rm -r /tmp/wing-1.2", expect=1).out
    project.write("src/LICENSE.txt", "This wheel bundles libwing: fly freely.")
    build("rm -r /tmp/wing-1.2")


SITE = f"/build/env/lib/python{HOST_PYTHON}/site-packages"
WING_TERMS = "wing-1.2.dist-info/LICENSE"


def build_with_python_packages(project, packages, linked, before="true", expect=0):
    """`packages` has the files of each. Its libraries all have the same code, and its texts name it."""
    project.write("wing.c", WING["wing.c"])
    run("sh", "-c", MAKE, cwd=project.path)
    (project.path / "index").mkdir()
    for name, files in packages.items():
        with zipfile.ZipFile(project.path / f"index/{name}-1.2-py3-none-any.whl", "w") as wheel:
            for file in files:
                code = (project.path / "libwing.so").read_bytes()
                wheel.writestr(file, code if ".so" in file else f"Terms of {name}")
            info = f"{name}-1.2.dist-info"
            metadata = f"Metadata-Version: 2.4\nName: {name.title()}\nVersion: 1.2\nLicense-Expression: MIT\n"
            wheel.writestr(f"{info}/METADATA", metadata + "License-File: legal/BSD.txt\n")
            wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
            wheel.writestr(f"{info}/RECORD", "")
    parts = [path.rpartition("/") for path in linked]
    flags = " ".join(f"-L{folder} -Wl,--no-as-needed,-rpath,{folder} -l:{file}" for folder, _, file in parts)
    write_module(project, "int wing(void);", "wing()", flags, "src")
    write_recipe(project, build={"requires": list(packages), "before": before})
    return project.build(
        env={"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(project.path / "index")}, expect=expect
    )


@pytest.mark.parametrize(
    ("files", "linked"),
    [
        (["wing/libwing.so", "wing-1.2.dist-info/licenses/TERMS"], f"{SITE}/wing/libwing.so"),
        (["wing/libwing-20240116.so", WING_TERMS], f"{SITE}/wing/libwing-20240116.so"),
        (["wing-1.2.data/data/lib/libwing.so", WING_TERMS], "/build/env/lib/libwing.so"),
        (["wing/lib/libwing.so", "wing/COPYING"], f"{SITE}/wing/lib/libwing.so"),
    ],
)
def test_a_library_from_a_python_package_has_that_packages_name_and_licence(project, files, linked):
    twin = ["albatross/libwing.so", "albatross-1.2.dist-info/LICENSE", "LICENSE"]
    build_with_python_packages(project, {"albatross": twin, "wing": files}, [linked])
    wheel = project.wheels()[0]
    assert licences(wheel) == {"wing": b"Terms of wing"}
    assert components(wheel)["wing"]["purl"] == "pkg:pypi/wing@1.2"
    assert components(wheel)["wing"]["licenses"] == [{"expression": "MIT"}]
    assert "wing 1.2" in project.run("inventory", "wheelhouse").out


def test_a_copy_of_a_python_packages_library_is_known_by_its_bytes(project):
    copy = f"cp {SITE}/wing/libwing.so /tmp"
    build_with_python_packages(project, {"wing": ["wing/libwing.so", WING_TERMS]}, ["/tmp/libwing.so"], copy)
    assert licences(project.wheels()[0]) == {"wing": b"Terms of wing"}


def test_a_python_packages_texts_are_taken_wherever_it_installs_them(project):
    texts = {
        WING_TERMS: "LICENSE",
        "wing-1.2.dist-info/BSD.txt": "BSD.txt",
        "wing_data/COPYING": "wing_data/COPYING",
        "wing-1.2.data/data/share/third-party-programs.txt": "share/third-party-programs.txt",
    }
    build_with_python_packages(project, {"wing": ["wing/libwing.so", *texts]}, [f"{SITE}/wing/libwing.so"])
    names = zipfile.ZipFile(project.wheels()[0]).namelist()
    assert {name.partition("/bundled/wing/")[2] for name in names} == {"", *texts.values()}


def test_code_keys_and_other_packages_files_are_no_licence(project):
    files = ["wing/libwing.so", "wing/license_check.hpp", "wing/license.key", "LICENSE"]
    packages = {"wing": files, "tail": ["wing/LICENSE"]}
    result = build_with_python_packages(project, packages, [f"{SITE}/wing/libwing.so"], expect=1)
    assert "missing-license" in result.out + result.err


def test_libraries_that_python_packages_bundled_keep_their_own_names_and_get_the_texts(project):
    files = {"wing": "wing.libs/libfeather-0123abcd.so.8", "tail": "tail.libs/libfeather-89abcdef.so.9"}
    packages = {name: [file, f"{name}-1.2.dist-info/LICENSE"] for name, file in files.items()}
    build_with_python_packages(project, packages, [f"{SITE}/{file}" for file in files.values()])
    wheel = project.wheels()[0]
    assert licences(wheel) == {
        "libfeather-0123abcd": b"Terms of wing",
        "libfeather-89abcdef": b"Terms of tail",
    }
    component = components(wheel)["libfeather-0123abcd"]
    assert component["purl"] == f"pkg:pypi/wing@1.2#{files['wing']}"
    assert "MIT" not in json.dumps(component)
    assert "libfeather-89abcdef" in project.run("inventory", "wheelhouse", "libfeather").out


def test_two_libraries_of_one_name_keep_both_texts(project):
    files = {"wing": "wing.libs/libfeather-0123abcd.so.8", "tail": "tail.libs/libfeather-0123abcd.so.9"}
    packages = {name: [file, f"{name}-1.2.dist-info/LICENSE"] for name, file in files.items()}
    build_with_python_packages(project, packages, [f"{SITE}/{file}" for file in files.values()])
    texts = licences(project.wheels()[0])["libfeather-0123abcd"]
    assert b"Terms of wing" in texts and b"Terms of tail" in texts


def test_a_library_of_the_projects_own_code_needs_no_other_licence(project):
    write_module(project, "int wing(void);", "wing()", "-lwing -L/usr/local/lib", "src")
    project.write("src/wing.c", WING["wing.c"])
    write_recipe(project, python=HOST_PYTHON, prepare=f"{MAKE}; mv libwing.so /usr/local/lib")
    project.build("--learn")
    assert bundled(project.wheels()[0]) == ["libwing"]


def test_vendored_libraries_have_their_own_texts_wherever_they_are_built_or_copied(project):
    write_module(project, "int wing(void), tail(void);", "wing() + tail()", "-L. -lwing -ltail", "src")
    for name, folder in (("wing", "extern/wing-1.2/lib"), ("tail", "extern/c-tail")):
        project.write(f"src/{folder}/{name}.c", f"int {name}(void) {{ return 21; }}")
        project.write(f"src/{folder}/LICENSE", f"The terms of {name}.")
    script = f"(cd extern/wing-1.2/lib; {MAKE}; cp libwing.so /usr/local/lib)\n"
    script += "gcc -shared -fPIC extern/c-tail/tail.c -o /usr/local/lib/libtail.so"
    write_recipe(project, prepare=script, build={"before": "cp /usr/local/lib/lib{wing,tail}.so ."})
    project.build()
    assert licences(project.wheels()[0]) == {"wing": b"The terms of wing.", "c-tail": b"The terms of tail."}


APK_DATABASE = "P:yaml\\nV:0.2.5-r2\\nL:MIT\\no:yaml\\nF:usr/lib/x86_64-linux-gnu\\nR:libyaml-0.so.2.0.9\\n"


@pytest.mark.slow
def test_a_pulled_images_package_manager_says_whose_a_library_is(project):
    packages = "libyaml-dev,python3,libpython3-dev,python3-pip,mawk,sed"
    image = {
        "from": stand_in_images.debian_archive("with-awk", packages),
        "pythons": {"3.11": "/usr/bin/python3"},
    }
    image["setup"] = [
        "ln -s python3 /usr/bin/python",
        "ln -s mawk /usr/bin/awk; cp /bin/true /usr/bin/apk; mkdir -p /lib/apk/db /usr/share/licenses/yaml",
        f"printf '{APK_DATABASE}' >/lib/apk/db/installed; echo Parse. >/usr/share/licenses/yaml/LICENSE",
    ]
    project.write("image.yaml", json.dumps(image))
    write_module(project, "#include <yaml.h>", "!yaml_get_version_string()", "-lyaml", "src")
    write_recipe(project, image="image.yaml", python="3.11")
    project.build()

    named = components(project.wheels()[0])["yaml"]
    assert (named["version"], named["licenses"]) == ("0.2.5-r2", [{"expression": "MIT"}])
    assert licences(project.wheels()[0]) == {"yaml": b"Parse.\n"}


RPM_SPEC = """
Name: wing
Version: 1.2
Release: 3
License: Zlib
Summary: -
%description
%package libs
Summary: -
%description libs
%install
install -Dt %buildroot/TOP TOP/COPYING TOP/libwing.so.1
%files
%license TOP/COPYING
%files libs
TOP/libwing.so.1
"""


@pytest.mark.slow
def test_an_rpm_has_the_texts_of_the_packages_from_its_source(tmp_path):
    for name, text in {
        "COPYING": "Fly.",
        "libwing.so.1": "",
        "wing.spec": RPM_SPEC.replace("TOP", str(tmp_path)),
    }.items():
        (tmp_path / name).write_text(text)
    (tmp_path / ".rpmmacros").write_text(f"%_dbpath {tmp_path}/db")
    here = {"env": {"HOME": str(tmp_path)}, "cwd": tmp_path}
    run("rpmbuild", "-bb", "wing.spec", **here)
    run("rpm", "--install", "--justdb", "--nodeps", *tmp_path.rglob("*.rpm"), **here)

    run("bash", ROOT / "src/steps/image/oci/note_packages.sh", **here)

    (note,) = (tmp_path / "share/wheelworks/packages").iterdir()
    assert "Name: wing-libs\nVersion: 1.2-3\nLicense: Zlib\n" in (note / "about").read_text()
    assert (note / "licenses/COPYING").read_text() == "Fly."
