"""Ready-built libraries are one consistent set, and find on the user's machine what they need."""

import sys

import pytest
import yaml

from support.file_server import FileServer, make_certificate
from support.linked_module import (
    HOST_PYTHON,
    answer_on_host,
    bundled,
    components,
    configure,
    unpack,
    with_authority,
    write_module,
    write_recipe,
)
from support.locks import Lock, without_key
from support.workshop import members, run

GETS = """
#include <curl/curl.h>
#include <openssl/ssl.h>
static CURLcode touch(CURL *curl, void *context, void *unused) { return !SSL_CTX_get_cert_store(context); }
static long get(void) {
  CURL *curl = curl_easy_init();
  curl_easy_setopt(curl, CURLOPT_URL, getenv("URL"));
  curl_easy_setopt(curl, CURLOPT_NOBODY, 1L);
  curl_easy_setopt(curl, CURLOPT_SSL_CTX_FUNCTION, touch);
  return curl_easy_perform(curl);
}
"""
PEER_FAILED_VERIFICATION = 60


@pytest.fixture
def servers(tmp_path):
    """Two, and the start of a command for which the system trusts only the first."""
    for name in ("trusted", "other"):
        (tmp_path / name).mkdir()
    certificates = [make_certificate(tmp_path / name) for name in ("trusted", "other")]
    started = [FileServer(certificate) for certificate in certificates]
    yield *started, with_authority(certificates[0], tmp_path / "certs")
    for server in started:
        server.stop()


def test_libraries_share_one_openssl_which_trusts_the_systems_authorities(project, servers):
    trusted, other, system = servers
    write_module(project, GETS, "get()", "-lcurl -lssl")
    configure(project, before_all="yum install -y libcurl-devel openssl-devel")

    assert "warning" not in project.build(".").text

    (wheel,) = project.wheels()
    assert bundled(wheel).count("libcrypto") == 1
    assert not any(b"/build/prefix/ssl" in content for content in members(wheel).values())
    for server, code in ((trusted, 0), (other, PEER_FAILED_VERIFICATION)):
        assert answer_on_host(project, [*system, "--setenv", "URL", server.url]) == str(code)


@pytest.mark.slow
def test_pycurl_verifies_against_the_systems_authorities(project, servers):
    trusted, other, system = servers
    mirrors = project.write("mirrors.yaml", "mirrors: []\nupstream: false\n")
    settings = {"CIBW_BEFORE_ALL": "yum install -y libcurl-devel openssl-devel", "CIBW_TEST_SKIP": "*"}
    settings |= dict.fromkeys(["CIBW_BEFORE_BUILD", "CIBW_ENVIRONMENT", "CIBW_REPAIR_WHEEL_COMMAND"], "")
    project.build("pypi:pycurl", "--python", HOST_PYTHON, "--mirrors", mirrors, env=settings)
    script = """if True:
        import pycurl, sys
        curl = pycurl.Curl()
        curl.setopt(curl.URL, sys.argv[1])
        curl.setopt(curl.NOBODY, True)
        if sys.argv[2:]:
            curl.set_ca_certs(open(sys.argv[2]).read())
        try:
            curl.perform()
        except pycurl.error as error:
            sys.exit(error.args[0])
    """
    site = unpack(project.wheels()[0], project.path / "site")
    get = [*system, sys.executable, "-c", script]

    run(*get, trusted.url, cwd=site)
    run(*get, other.url, cwd=site, expect=PEER_FAILED_VERIFICATION)
    run(*get, other.url, project.path.parent / "other/loopback.pem", cwd=site)


def test_ncurses_finds_the_systems_terminals_and_a_users_rule_comes_first(project):
    prelude = "#include <curses.h>\nint setupterm(const char *, int, int *);\nstatic int status;"
    write_module(project, prelude, 'setupterm("xterm", 1, &status) == OK', "-ltinfow", "src")
    write_recipe(project, libraries={"terminal": {"package": "ncurses"}})
    project.build()
    assert answer_on_host(project, ["env", "-i"]) == "1"
    usual = components(project.wheels()[0])["ncurses"]["bom-ref"]

    project.write("more.yaml", "bundled: {ncurses: {paths: {/share/terminfo: /opt/terminals}}}")
    project.build("--system-packages", "more.yaml")
    assert answer_on_host(project, ["env", "-i"]) == "0"
    assert components(project.wheels()[0])["ncurses"]["bom-ref"] != usual

    project.write("more.yaml", "bundled: {ncurses: {paths: {/share/terminfo: terminals}}}")
    assert "more.yaml:1:46" in project.build("--system-packages", "more.yaml", expect=2).err


def test_a_library_without_its_data_is_refused(project):
    write_module(project, "#include <magic.h>", "!!magic_open(0)", "-lmagic", "src")
    write_recipe(project, libraries={"magic": {"package": ["libmagic", "zstd"]}})
    said = " ".join(project.build(expect=1).out.split())
    assert "the wheel lacks magic.mgc" in said and "--allow missing-data" in said

    project.write("src/backend.py", project.read("src/backend.py").replace('".txt"', '".mgc"'))
    before = "cp $PREFIX/share/misc/magic.mgc ."
    write_recipe(project, libraries={"magic": {"package": ["libmagic", "zstd"]}}, build={"before": before})
    project.build()


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_a_library_that_was_built_for_the_sandbox_is_refused(project, level):
    write_module(project, "int settings(void);", "settings()", "-lown", "src")
    code = 'extern "C" int settings() { std::string top = TOP; return access((top + "/rc").c_str(), 0); }'
    script = f"""mkdir $PREFIX/lib; echo '{code}' >own.cpp
        g++ {level} -include string -include unistd.h -DTOP='"'$PREFIX'"' own.cpp -shared -fPIC -o libown.so
        mv libown.so $PREFIX/lib"""
    write_recipe(project, libraries={"own": {"run": script}})
    assert "--allow sandbox-path" in project.build(expect=1).out
    project.build("--allow", "sandbox-path")


def test_a_second_version_of_a_package_is_refused(project):
    write_module(
        project,
        "int own(void);\n#include <yaml.h>",
        "own() + !yaml_get_version_string()",
        "-lown -lyaml",
        "src",
    )
    script = "mkdir $PREFIX/lib; echo 'int own() { return 1; }' | gcc -xc - -shared -o $PREFIX/lib/libown.so"
    write_recipe(
        project, libraries={"parser": {"package": "yaml"}, "yaml": {"run": script, "version": "0.1"}}
    )
    said = " ".join(project.build(expect=1).out.split())
    assert "two versions of one package" in said and "--allow mixed-libraries" in said


def test_a_built_library_sees_only_the_packages_that_it_needs(project):
    script = "test -e $PREFIX/include/yaml.h; test ! -e $PREFIX/include/ffi.h"
    libraries = {"a": {"package": "yaml"}, "b": {"package": "libffi"}, "c": {"needs": ["a"], "run": script}}
    project.recipe(yaml.dump({"libraries": libraries, "steps": {"use": {"run": "ls $PREFIX/include/ffi.h"}}}))
    assert project.build().steps["demo/c"]["status"] == "ok"


def test_a_lock_with_an_entry_for_each_library_keeps_its_pins(project):
    def pinned(**specs):
        libraries = {name: {"package": spec} for name, spec in specs.items()}
        project.recipe(yaml.dump({"libraries": libraries, "steps": {"use": {"run": "true"}}}))
        project.run("lock")
        return Lock.of(project)

    def separate(name, spec):
        entry = without_key(pinned(**{name: spec}).one(purpose="libraries"))
        return {f"image manylinux2014 x86_64 library-{name}": entry | {"asked": [entry["asked"][0], name]}}

    one, other = separate("libffi", "libffi=3.4"), separate("yaml", "yaml")
    images = Lock.of(project).remove(purpose="libraries")
    images.save_in_format_1(project, one)
    project.recipe("libraries: {libffi: {package: libffi}}\nsteps: {use: {run: ls $PREFIX/lib/libffi.so.8}}")
    project.build("--locked")

    images.save_in_format_1(project, one | other)
    versions = {
        name: version
        for name, version, *_ in pinned(libffi="libffi", yaml="yaml").one(purpose="libraries")["files"]
    }
    assert versions["libffi"].startswith("3.4") and "yaml" in versions


def test_a_projects_own_repair_finds_what_yum_installed_and_its_copies_are_made_right(project):
    value = "PyUnicode_FromString(X509_get_default_cert_dir())"
    write_module(project, "#include <openssl/x509.h>", value, "-lcrypto")
    repair = "LD_LIBRARY_PATH=/project/lib auditwheel repair -w {dest_dir} {wheel}"
    configure(project, before_all="yum install -y openssl-devel", repair_wheel_command=repair)
    project.build(".")

    assert answer_on_host(project) == "/etc/ssl/certs"
    openssl = components(project.wheels()[0])["openssl"]
    assert openssl["licenses"] == [{"expression": "Apache-2.0"}]
    assert "demo-1.0.dist-info/licenses/bundled/openssl/LICENSE.txt" in members(project.wheels()[0])


def test_a_ready_built_glib_is_bundled_though_the_projects_own_repair_leaves_it_to_the_system(project):
    value = 'PyUnicode_FromString(g_string_free(g_string_new("42"), FALSE))'
    write_module(project, "#include <glib.h>", value, "-O2 $(pkg-config --cflags --libs glib-2.0)")
    configure(project, repair_wheel_command="auditwheel repair -w {dest_dir} {wheel} && true")
    project.build(".")
    assert "libglib" in bundled(project.wheels()[0]) and answer_on_host(project) == "42"


def test_what_a_project_installs_itself_hides_what_another_package_brought(project):
    write_module(project, "#include <zstd.h>", "OWN + ZSTD_versionNumber()", "-lzstd")
    project.write("own.h", "#define OWN 40\nunsigned ZSTD_versionNumber(void);")
    project.write("own.c", "unsigned ZSTD_versionNumber(void) { return 2; }")
    own = "cp own.h /usr/local/include/zstd.h; gcc -fPIC -c own.c; ar rc /usr/local/lib/libzstd.a own.o"
    configure(project, before_all=f"yum install -y libcurl-devel; {own}")
    project.build(".")
    assert answer_on_host(project) == "42"


def test_a_library_of_the_recipe_hides_a_packages_or_is_refused(project):
    write_module(project, "int ZSTD_versionNumber(void);", "ZSTD_versionNumber()", "-lzstd", "src")
    make = (
        "mkdir $PREFIX/lib{,64}; echo 'int ZSTD_versionNumber() { return 42; }' | gcc -fPIC -c -xc - -o a.o"
    )

    def build(link, **options):
        write_recipe(project, libraries={"theirs": {"package": "zstd"}, "own": {"run": f"{make}; {link}"}})
        return project.build(**options)

    build("ar rc $PREFIX/lib/libzstd.a a.o")
    assert answer_on_host(project) == "42"
    assert "install it in $PREFIX/lib" in build("gcc -shared a.o -o $PREFIX/lib64/libzstd.so.1", expect=1).out


def test_data_that_prepare_installed_must_be_in_the_wheel(project):
    write_module(project, "", '!!fopen("/usr/local/share/demo/table.dat", "r")', "", "src")
    write_recipe(project, prepare="install -D /dev/null /usr/local/share/demo/table.dat")
    assert "the wheel lacks table.dat" in " ".join(project.build(expect=1).out.split())


def test_plug_ins_that_stay_behind_are_warned_of(project):
    write_module(project, "#include <sasl/sasl.h>", "sasl_client_init(0)", "-lsasl2", "src")
    write_recipe(project, libraries={"sasl": {"package": "cyrus-sasl"}})
    assert "copy /build/prefix/lib/sasl2 into the package" in project.build().text


def test_a_module_that_names_a_library_of_the_sandbox_is_refused(project):
    write_module(project, "", "42", "", "src")
    project.write("src/backend.py", project.read("src/backend.py").replace('".txt"', '"where.py"'))
    libraries = {"parser": {"package": "yaml"}}
    write_recipe(project, libraries=libraries, build={"before": "echo \"FOLDER = '$PREFIX/lib'\" >where.py"})
    project.build()
    write_recipe(
        project, libraries=libraries, build={"before": "echo \"FILE = '$PREFIX/lib/libyaml.so'\" >where.py"}
    )
    assert "where.py names /build/prefix/lib/libyaml.so" in project.build(expect=1).out


def locked_versions(project, libraries, *options):
    project.recipe(
        yaml.dump({"image": "manylinux_2_28", "libraries": libraries, "steps": {"use": {"run": "true"}}})
    )
    project.run("lock", *options)
    return {name: version for name, version, *_ in Lock.of(project).one(purpose="libraries")["files"]}


def test_adding_or_upgrading_one_library_keeps_the_other_pins(project):
    locked_versions(project, {"a": {"package": "libffi=3.4"}})
    both = {"a": {"package": "libffi"}, "b": {"package": "yaml"}}
    assert locked_versions(project, both)["libffi"].startswith("3.4")
    assert locked_versions(project, both, "--upgrade=yaml")["libffi"].startswith("3.4")
    assert not locked_versions(project, both, "--upgrade=libffi")["libffi"].startswith("3.4")


def test_one_librarys_without_does_not_bind_another(project):
    libraries = {
        "ssh": {"package": "libssh2"},
        "sql": {"package": "libsqlite", "without": ["openssl", "icu"]},
    }
    assert {"openssl", "icu"} & set(locked_versions(project, libraries)) == {"openssl"}


def test_a_python_that_a_package_brings_is_not_taken_for_the_wheels(project):
    script = f"python3-config --includes | grep python{HOST_PYTHON}; glib-mkenums --version"
    step = {"each": "python", "run": script}
    sections = {"image": "manylinux_2_28", "python": HOST_PYTHON, "libraries": {"glib": {"package": "glib"}}}
    project.recipe(yaml.dump(sections | {"steps": {"use": step}}))
    assert project.build().total("failed") == 0


def test_each_matrix_record_has_pins_of_its_own(project):
    records = [
        {"label": name, "libraries": {"a": {"package": spec}}}
        for name, spec in [("old", "libffi=3.4"), ("new", "libffi")]
    ]
    project.recipe(
        yaml.dump({"image": "manylinux_2_28", "matrix": records, "steps": {"use": {"run": "true"}}})
    )
    project.run("lock")
    files = Lock.of(project).files(purpose="libraries")
    assert len({version for name, version, *_ in files if name == "libffi"}) == 2
