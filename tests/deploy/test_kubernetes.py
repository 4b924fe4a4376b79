"""Every overlay, on a real kube-apiserver. No kubelet runs, so no pod starts."""

import contextlib
import ssl
import subprocess
from ipaddress import ip_address, ip_network

import httpx2
import pytest

from scripts.requirements import program
from scripts.secure_servers import make_certificate
from scripts.stack import free_port, wait_until
from stethos.pipeline.topology import READERS
from stethos_runtime.kafka.topics import group_name, topic_name
from stethos_runtime.settings import Settings
from tests.deploy.manifests import OVERLAYS, objects, of_kind
from tests.processes import SERVICES

TOKEN = "test-token"
# These operators' own definitions are not at hand, so the server checks only the metadata of their objects.
CUSTOM_GROUPS = ("keda.sh", "monitoring.coreos.com")


@pytest.fixture(scope="module")
def apiserver(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kubernetes")
    make_certificate(folder)
    (folder / "tokens.csv").write_text(f"{TOKEN},admin,admin,system:masters\n")
    port = free_port()
    etcd, peers = (f"http://127.0.0.1:{port + step}" for step in (1, 2))
    commands = [
        f"etcd --data-dir etcd --listen-client-urls {etcd} --advertise-client-urls {etcd}"
        f" --listen-peer-urls {peers}",
        f"kube-apiserver --etcd-servers {etcd} --bind-address 127.0.0.1 --secure-port {port} --cert-dir ."
        " --advertise-address 127.0.0.1 --endpoint-reconciler-type none"
        " --service-cluster-ip-range 10.0.0.0/24"
        " --tls-cert-file server.crt --tls-private-key-file server.key --token-auth-file tokens.csv"
        " --service-account-issuer test --service-account-key-file server.crt"
        " --service-account-signing-key-file server.key --disable-admission-plugins ServiceAccount",
    ]
    with contextlib.ExitStack() as cleanup:
        log = cleanup.enter_context((folder / "log").open("w"))
        for command in commands:
            name, *arguments = command.split()
            process = subprocess.Popen([program(name), *arguments], cwd=folder, stdout=log, stderr=log)
            cleanup.enter_context(process)
            cleanup.callback(process.kill)
        client = httpx2.Client(
            base_url=f"https://127.0.0.1:{port}",
            verify=ssl.create_default_context(cafile=folder / "server.crt"),
            headers={"Authorization": f"Bearer {TOKEN}"},
            timeout=60,
        )
        cleanup.enter_context(client)

        def is_ready():
            assert process.poll() is None, (folder / "log").read_text()[-3000:]
            with contextlib.suppress(httpx2.TransportError):
                return client.get("/readyz").is_success

        wait_until(is_ready, "kube-apiserver")
        yield client


def plural(kind):
    return kind.lower().replace("policy", "policie").replace("ingress", "ingresse") + "s"


def collection(item, namespace):
    version = item["apiVersion"]
    scope = "" if item["kind"] == "Namespace" else f"/namespaces/{namespace}"
    return f"/{'apis' if '/' in version else 'api'}/{version}{scope}/{plural(item['kind'])}"


def create(apiserver, item, namespace):
    """In a namespace of the test's choosing, refusing unknown fields."""
    place = {"name": namespace} if item["kind"] == "Namespace" else {"namespace": namespace}
    body = item | {"metadata": item["metadata"] | place}
    return apiserver.post(collection(item, namespace), params={"fieldValidation": "Strict"}, json=body)


def define(apiserver, item):
    group, version = item["apiVersion"].split("/")
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    definition = {
        "metadata": {"name": f"{plural(item['kind'])}.{group}"},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": item["kind"], "plural": plural(item["kind"])},
            "versions": [{"name": version, "served": True, "storage": True, "schema": schema}],
        },
    }
    apiserver.post("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", json=definition)


def pod_of(workload, **changes):
    template = workload["spec"]["template"]
    claims = [claim["metadata"]["name"] for claim in workload["spec"].get("volumeClaimTemplates", [])]
    volumes = [{"name": name, "persistentVolumeClaim": {"claimName": name}} for name in claims]
    spec = template["spec"] | {"volumes": template["spec"].get("volumes", []) + volumes} | changes
    metadata = template["metadata"] | {"name": workload["metadata"]["name"]}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}


@pytest.mark.parametrize("overlay", OVERLAYS)
def test_the_overlay_and_its_pods_are_accepted_under_restricted_pod_security(apiserver, overlay):
    workloads = of_kind(overlay, "Deployment", "StatefulSet", "Job")
    custom = [item for item in objects(overlay) if item["apiVersion"].startswith(CUSTOM_GROUPS)]
    for item in custom:
        define(apiserver, item)
    wait_until(
        lambda: all(apiserver.get(collection(item, overlay)).is_success for item in custom), "the kinds"
    )
    # Pod security is enforced on pods, which no controller is here to create.
    for item in [*objects(overlay), *map(pod_of, workloads.values())]:
        response = create(apiserver, item, overlay)
        assert response.status_code == 201, response.text
        assert "warning" not in response.headers

    unconfined = pod_of(workloads["stethos-api"], securityContext={})
    refusal = create(apiserver, unconfined, overlay)
    assert refusal.status_code == 403
    assert 'violates PodSecurity "restricted' in refusal.json()["message"]


@pytest.mark.parametrize("overlay", OVERLAYS)
def test_each_service_has_probes_requests_a_budget_and_a_metrics_port(overlay):
    for service in SERVICES:
        name = f"stethos-{service}"
        template = of_kind(overlay, "Deployment")[name]["spec"]["template"]
        (container,) = template["spec"]["containers"]
        assert container["readinessProbe"]["httpGet"] == {"path": "/readyz", "port": "http"}
        assert container["livenessProbe"]["httpGet"] == {"path": "/healthz", "port": "http"}
        assert container["resources"]["requests"].keys() == {"cpu", "memory"}
        assert {port["name"]: port["containerPort"] for port in container["ports"]} == {
            "http": 8000,
            "metrics": 9464,
        }
        labels = template["metadata"]["labels"].items()
        assert of_kind(overlay, "Service")[name]["spec"]["selector"].items() <= labels
        assert (
            of_kind(overlay, "PodDisruptionBudget")[name]["spec"]["selector"]["matchLabels"].items() <= labels
        )


def may_reach_the_plant(overlay, service, port):
    """Whether an egress rule lets the service's pods reach that port of a host outside the cluster."""
    labels = of_kind(overlay, "Deployment")[f"stethos-{service}"]["spec"]["template"]["metadata"]["labels"]
    host = ip_address("192.0.2.1")

    def selects(selector):
        return selector.get("matchLabels", {}).items() <= labels.items() and all(
            labels.get(each["key"]) in each["values"] for each in selector.get("matchExpressions", [])
        )

    def allows(rule):
        blocks = [peer["ipBlock"] for peer in rule.get("to", []) if "ipBlock" in peer]
        has_host = any(
            host in ip_network(block["cidr"])
            and not any(host in ip_network(each) for each in block["except"])
            for block in blocks
        )
        has_port = any(
            each["port"] <= port <= each.get("endPort", each["port"]) for each in rule.get("ports", [])
        )
        return (has_host or "to" not in rule) and (has_port or "ports" not in rule)

    policies = [each["spec"] for each in of_kind(overlay, "NetworkPolicy").values()]
    return any(
        allows(rule) for each in policies if selects(each["podSelector"]) for rule in each.get("egress", [])
    )


@pytest.mark.parametrize("overlay", OVERLAYS)
def test_sources_outputs_and_sign_in_can_be_reached_by_the_services_that_need_them(overlay):
    needed = {
        "ingest": [80, 443, 502, 1883, 4840, 8883],
        "reasoning": [25, 80, 443, 465, 587, 1883, 8883],
        "api": [443],
    }
    for service, ports in needed.items():
        assert [port for port in ports if not may_reach_the_plant(overlay, service, port)] == [], service
    for service in set(SERVICES) - needed.keys():
        assert not may_reach_the_plant(overlay, service, 443)


def test_scaling_follows_the_real_groups_topics_and_partitions():
    settings = Settings.model_construct()
    scaled = of_kind("production", "ScaledObject")
    assert scaled.keys() == {"stethos-features", "stethos-inference"}
    for name, each in scaled.items():
        stage, trigger = name.removeprefix("stethos-"), each["spec"]["triggers"][0]["metadata"]
        assert trigger["consumerGroup"] == group_name(settings, stage)
        assert trigger["topic"] == topic_name(settings, READERS[stage])
        assert each["spec"]["maxReplicaCount"] == settings.partitions
        assert (
            "replicas"
            not in of_kind("production", "Deployment")[each["spec"]["scaleTargetRef"]["name"]]["spec"]
        )


def test_the_service_monitor_selects_every_service():
    wanted = of_kind("production", "ServiceMonitor")["stethos"]["spec"]["selector"]["matchLabels"].items()
    services = of_kind("production", "Service")
    selected = {name for name, each in services.items() if wanted <= each["metadata"]["labels"].items()}
    assert selected == {f"stethos-{service}" for service in SERVICES}
