"""Real packages that need an outside library: each builds with `pypi:NAME --learn`, and works on the host."""

import sys

import pytest

from support.workshop import run

HOST_PYTHON = "{}.{}".format(*sys.version_info)

# None is among the hundred of docs/packages.md. Each line uses the bundled library.
USES = {
    "dbus-python": "import dbus.lowlevel as m; assert m.SignalMessage('/a', 'a.b', 'C').get_member() == 'C'",
    "fastecdsa": "from fastecdsa import curve, keys; assert keys.gen_keypair(curve.P256)",
    "krb5": "import krb5; assert krb5.parse_name_flags(krb5.init_context(), b'a@B').name == b'a@B'",
    "pyalsaaudio": "import alsaaudio; assert 'null' in alsaaudio.pcms()",
    "pycups": "import cups; assert cups.modelSort('a', 'b') < 0",
    "pyfuse3": "import pyfuse3; assert pyfuse3.listdir('.')",
    "scikit-sparse": "import sksparse.cholmod",
    "gmpy2": "import gmpy2; assert gmpy2.is_prime(2**127 - 1) and gmpy2.sqrt(4) == 2",
    "gssapi": "import gssapi; assert 'a@B' in str(gssapi.Name('a@B', gssapi.NameType.kerberos_principal))",
    "h5py": "import h5py; assert h5py.File('a', 'w').create_dataset('a', data=[7], compression=1)[0] == 7",
    "mariadb": "import mariadb; assert mariadb.mariadbapi_version",
    "mysqlclient": "import MySQLdb; assert MySQLdb.get_client_info()",
    "pcapy-ng": "import pcapy; assert pcapy.compile(1, 99, 'tcp', 1, 0).filter(bytes(99)) == 0",
    "plyvel": "from plyvel import DB; d = DB('d', create_if_missing=True); d.put(b'a', b'b'); d.get(b'a')[0]",
    "pyaudio": "import pyaudio; assert pyaudio.PyAudio().get_host_api_count() >= 0",
    "pycairo": "import cairo; assert cairo.Context(cairo.ImageSurface(0, 9, 9)).text_extents('a').width",
    "pycurl": "import pycurl; assert 'OpenSSL' in pycurl.version and pycurl.Curl()",
    "pygit2": "import pygit2; assert pygit2.init_repository('r').create_blob(b'a')",
    "pygraphviz": "import pygraphviz; assert pygraphviz.AGraph('graph { a -- b }').number_of_edges() == 1",
    "pyicu": "import icu; assert str(icu.UnicodeString('i').toUpper(icu.Locale('tr'))) == '\\u0130'",
    "pylibmc": "import pylibmc; assert pylibmc.Client(['127.0.0.1:1']).hash('a') == 0",
    "pytaglib": "import taglib; assert taglib.taglib_version()",
    "python-ldap": "import ldap.dn; assert ldap.dn.str2dn('cn=a')[0][0][1] == 'a'",
    "python-lzo": "import lzo; assert lzo.decompress(lzo.compress(b'a')) == b'a'",
    "systemd-python": "from systemd import daemon, id128; assert id128.randomize()",
    "xmlsec": "import xmlsec; assert xmlsec.Key.generate(xmlsec.constants.KeyDataAes, 128, 4)",
}
# docs/packages.md gives the reasons.
MISSES = {"gmpy2", "h5py", "mariadb", "pycurl", "pygit2", "pytaglib", "systemd-python", "xmlsec"}


@pytest.mark.slow
@pytest.mark.parametrize("name", sorted(set(USES) - MISSES))
def test_a_package_builds_by_its_name_and_works_on_the_host(project, name):
    mirrors = project.write("mirrors.yaml", "mirrors: []\nupstream: false\n")
    project.build(f"pypi:{name}", "--learn", "--python", HOST_PYTHON, "--mirrors", mirrors)

    (wheel,) = project.wheels()
    run(sys.executable, "-m", "pip", "install", "--quiet", "--target", project.path / "site", wheel)
    run(sys.executable, "-c", USES[name], cwd=project.path / "site")


@pytest.mark.slow
def test_shapely_passes_its_own_suite_on_the_newest_geos(project):
    mirrors = project.write("mirrors.yaml", "mirrors: []\nupstream: false\n")
    suite = {"CIBW_TEST_REQUIRES": "pytest", "CIBW_TEST_COMMAND": "pytest -q --pyargs shapely.tests"}
    built = project.build("pypi:shapely", "--learn", "--python", HOST_PYTHON, "--mirrors", mirrors, env=suite)
    assert [step["status"] for name, step in built.steps.items() if name.endswith("/test")] == ["ok"]

    site = project.path / "site"
    run(sys.executable, "-m", "pip", "install", "--quiet", "--target", site, *project.wheels())
    run(sys.executable, "-c", "import shapely; assert shapely.geos_version >= (3, 14)", cwd=site)
    run(
        sys.executable,
        "-m",
        "pytest",
        "-q",
        "--pyargs",
        "shapely.tests",
        cwd=site,
        env={"PYTHONPATH": str(site)},
    )
