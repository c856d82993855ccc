"""A private certificate authority reaches the steps that have the network."""

import contextlib

import pytest

from support import oci
from support.engines import ENGINES, Agent
from support.file_server import FileServer, make_certificate

SHOW_BUNDLES = """
    for name in SSL_CERT_FILE CURL_CA_BUNDLE REQUESTS_CA_BUNDLE PIP_CERT GIT_SSL_CAINFO; do
        echo $(cat "${!name}")
    done
"""


@pytest.mark.parametrize("engine", ENGINES)
def test_an_image_with_a_bundle_of_its_own_also_trusts_the_hosts(engine):
    with contextlib.closing(Agent(engine)) as agent:
        bundle = oci.layer(
            oci.file("opt/cacert.pem", "image"), oci.symlink("opt/certs.pem", "/opt/cacert.pem")
        )
        variables = ["PATH=/usr/bin", "SSL_CERT_FILE=/opt/certs.pem", "PIP_CERT=/absent"]
        image = oci.small_image(bundle, env=variables).write_archive(agent.folder / "small.tar")
        setup = {"run": 'echo $(cat "$SSL_CERT_FILE") >/seen', "network": True}
        image = agent.write("ours.yaml", {"from": image.name, "setup": [setup]})
        host = {"SSL_CERT_FILE": str(agent.write("host.pem", "host"))}
        option = ("--ca-file", agent.write("option.pem", "option"))
        steps = {
            "with": {"run": f"{{ {SHOW_BUNDLES} cat /seen; }} >$OUT/said", "network": True},
            "without": {"run": "echo $SSL_CERT_FILE ${CURL_CA_BUNDLE-unset} >$OUT/said"},
            "own": {"run": "echo $PIP_CERT >$OUT/said", "network": True, "env": {"PIP_CERT": "/build/mine"}},
        }
        steps = {name: step | {"export": True} for name, step in steps.items()}
        agent.build({"image": image.name, "steps": steps}, *option, env=host)

        assert (agent.out / "with/said").read_text() == "option host image\n" * 6
        assert (agent.out / "without/said").read_text() == "/opt/certs.pem unset\n"
        assert (agent.out / "own/said").read_text() == "/build/mine\n"


def test_a_step_reaches_a_server_of_a_private_authority(project, tmp_path):
    certificate = make_certificate(tmp_path)
    server = FileServer(certificate)
    url = server.serve(f"/{project.salt}", b"")
    try:
        project.recipe(f"""
            python: [3.12]
            steps:
              get:
                each: python
                network: true
                run: python -c 'from urllib.request import urlopen; urlopen("{url}")'
        """)
        assert "CERTIFICATE_VERIFY_FAILED" in project.build(expect=1).text
        project.build("--ca-file", certificate)
    finally:
        server.stop()
