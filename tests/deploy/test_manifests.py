"""The compose file and the Kubernetes manifests, as far as they can be checked with no engine."""

import json
import os
import re
import sys
from pathlib import Path

import kubernetes_validate
import pytest
import yaml

from service.cli.main import main
from service.cli.options import common


@pytest.fixture(scope="module")
def services(project_root, run_program):
    output = run_program(
        "docker-compose", "-f", project_root / "docker-compose.yml", "config", "--format", "json"
    )
    return json.loads(output.replace("$$", "$"))["services"]


@pytest.fixture(scope="module")
def manifests(project_root):
    return list(yaml.safe_load_all((project_root / "deploy/kubernetes.yml").read_text()))


def parse_arguments(arguments, environment, monkeypatch):
    """Return the parameters that the real parser produces, without running the command."""
    name, *rest = arguments
    command = main.commands[name]
    known = {parameter.envvar for parameter in command.params}
    for variable, value in environment.items():
        assert variable in known or not variable.startswith("NPLSA_")
        monkeypatch.setenv(variable, value)
    return command.make_context(name, rest).params


def resolve_mount(service, path):
    """Return the volume or host path that a path in a container is mounted from."""
    [mount] = [entry for entry in service["volumes"] if Path(path).is_relative_to(entry["target"])]
    return Path(mount["source"], Path(path).relative_to(mount["target"]))


def test_images_are_pinned_and_ports_are_on_loopback(services):
    for name, service in services.items():
        assert "build" in service or re.search(r":v?\d+\.\d+\.\d+$", service["image"]), name
        assert all(port["host_ip"] == "127.0.0.1" for port in service.get("ports", [])), name
        assert "healthcheck" in service or name in ("secrets", "feed"), name
    assert not {"ports"} & {*services["redis"], *services["prometheus"]}


def test_secrets_are_random_and_made_once(services, run_program):
    def create_secrets(directory):
        for mount in services["secrets"]["volumes"]:
            Path(directory, Path(mount["target"]).name).mkdir(parents=True, exist_ok=True)
        run_program(*services["secrets"]["entrypoint"], cwd=directory)
        return {path.read_text() for path in Path(directory).glob("*/*")}

    first = create_secrets("one")
    assert create_secrets("one") == first
    assert len(first | create_secrets("other")) == 4
    assert all(re.fullmatch(r"[0-9a-f]{32}\n", secret) for secret in first)


def test_the_service_is_started_with_the_token(services, run_program, monkeypatch):
    service = services["nplsa"]
    Path("token").write_text("made-at-first-start\n")
    Path("nplsa").write_text(
        f"#!{sys.executable}\nimport json, os, sys\n"
        "print(json.dumps([sys.argv[1:], os.environ['NPLSA_TOKEN']]))"
    )
    Path("nplsa").chmod(0o755)
    entrypoint = [part.replace("/secrets/nplsa/", "") for part in service["entrypoint"]]
    output = run_program(
        *entrypoint, *service["command"], env={"PATH": f"{Path.cwd()}:{os.defpath}"}
    )
    arguments, token = json.loads(output)
    environment = service["environment"] | {"NPLSA_TOKEN": token}
    settings = common.build_settings(parse_arguments(arguments, environment, monkeypatch))
    assert settings.token == "made-at-first-start"
    assert settings.listen.port == service["ports"][0]["target"]


def test_the_feed_writes_the_topic_that_the_service_reads(services, monkeypatch):
    options = parse_arguments(services["feed"]["command"], {}, monkeypatch)
    assert str(options["to"]) == services["nplsa"]["command"][1]


def test_paths_in_the_configuration_are_mounted(services):
    def read_yaml(service, path):
        return yaml.safe_load(resolve_mount(service, path).read_text())

    secrets_service, prometheus, grafana = (
        services[name] for name in ("secrets", "prometheus", "grafana")
    )
    [job] = read_yaml(prometheus, "/etc/prometheus/prometheus.yml")["scrape_configs"]
    token = job["authorization"]["credentials_file"]
    for reader in (prometheus, services["nplsa"]):
        assert resolve_mount(reader, token) == resolve_mount(
            secrets_service, "/secrets/nplsa/token"
        )
    password = grafana["environment"]["GF_SECURITY_ADMIN_PASSWORD__FILE"]
    assert resolve_mount(grafana, password) == resolve_mount(
        secrets_service, "/secrets/grafana/password"
    )
    [provider] = read_yaml(grafana, "/etc/grafana/provisioning/dashboards/nplsa.yml")["providers"]
    home = grafana["environment"]["GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH"]
    assert (
        resolve_mount(grafana, home)
        in resolve_mount(grafana, provider["options"]["path"]).iterdir()
    )


def test_the_manifests_fit_kubernetes_schemas(manifests):
    for manifest in manifests:
        kubernetes_validate.validate(manifest, "1.33", strict=True)


def test_the_pods_command_is_accepted(manifests, monkeypatch):
    [container] = manifests[0]["spec"]["template"]["spec"]["containers"]
    secret = {"token": "from-the-secret", "state": "redis://redis:6379/0"}
    environment = {
        entry["name"]: entry.get("value") or secret[entry["valueFrom"]["secretKeyRef"]["key"]]
        for entry in container["env"]
    }
    settings = common.build_settings(parse_arguments(container["args"], environment, monkeypatch))
    assert (settings.token, settings.store_url) == (secret["token"], secret["state"])
    assert settings.listen.port == container["ports"][0]["containerPort"]
    [writable] = container["volumeMounts"]
    assert Path(environment["NUMBA_CACHE_DIR"]).is_relative_to(writable["mountPath"])


def test_the_pod_copies_the_images_kernels_to_its_cache(project_root, manifests):
    dockerfile = (project_root / "deploy/Dockerfile").read_text()
    image_cache = Path(re.search(r"NUMBA_CACHE_DIR=(\S+)", dockerfile)[1])
    pod = manifests[0]["spec"]["template"]["spec"]
    [initializer] = pod["initContainers"]
    [container] = pod["containers"]
    *_, source, destination = initializer["command"]
    pod_cache = {"name": "NUMBA_CACHE_DIR", "value": str(Path(destination, image_cache.name))}
    assert Path(source) == image_cache
    assert pod_cache in container["env"]
    assert initializer["volumeMounts"] == container["volumeMounts"]


def test_the_kuberay_example(project_root, monkeypatch):
    cluster, service = yaml.safe_load_all((project_root / "deploy/kuberay.yml").read_text())
    spec = cluster["spec"]
    head, [group] = spec["headGroupSpec"]["template"], spec["workerGroupSpecs"]
    pods = [
        {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "pod"}, "spec": pod["spec"]}
        for pod in (head, group["template"])
    ]
    for manifest in (service, *pods):
        kubernetes_validate.validate(manifest, "1.33", strict=True)
    assert service["spec"]["selector"] == head["metadata"]["labels"]
    driver = head["spec"]["containers"][1]
    secrets = {"NPLSA_STATE": "redis://redis"}
    environment = {entry["name"]: entry.get("value", "secret") for entry in driver["env"]} | secrets
    settings = common.build_settings(parse_arguments(driver["args"], environment, monkeypatch))
    assert (settings.ray, settings.workers) == ("auto", group["replicas"])
    assert f"wait_for_workers.py {group['replicas']};" in driver["command"][2]
    assert f"\nray=={spec['rayVersion']}\n" in (project_root / ".ci/requirements.txt").read_text()
    assert f"=={spec['rayVersion']}" in (project_root / "deploy/ray.Dockerfile").read_text()
