# ruff: noqa: E501

import pytest

from pulumi_gpu_operator.core.deferred import UNKNOWN, NotKnown
from pulumi_gpu_operator.core.findings import Finding
from pulumi_gpu_operator.core.tree import get
from pulumi_gpu_operator.formats.read import READING_RULES, read_values
from pulumi_gpu_operator.stack import render

NFD = "node-feature-discovery"
CRD = "nvidiaDriverCRD: {enabled: true}"

# Values, release, and the one finding above info: its rule, severity, path, and words in its message or fix.
FINDINGS = [
    ("nfd: {repository: r.example/nfd}", "26.3.3", "ignored-key error nfd.repository", f"{NFD}.image.repository"),
    (f"{NFD}: {{worker: {{image: {{repository: a/b}}}}}}", "26.3.3", f"ignored-key error {NFD}.worker.image", f"`{NFD}.image.repository`"),
    (f"{NFD}: {{imagePullSecrets: [a]}}", "26.3.3", f"invalid-value error {NFD}.imagePullSecrets", "- name:"),
    (f"{NFD}: {{imagePullSecrets: [{{name: a}}]}}", "24.6.2", f"helm-hook warning {NFD}.imagePullSecrets", "may hang"),
    (f"{NFD}: {{enabled: false}}", "26.7.0", f"ignored-key error {NFD}.enabled", "`nfd.enabled`"),
    (f"{NFD}: {{tls: {{enable: true}}}}", "24.9.2", f"unsupported-key warning {NFD}.tls", "overrides"),
    (f"{NFD}: {{worker: {{config: 'core: {{}}'}}}}", "26.7.0", f"chart-refuses-values error {NFD}.worker.config", "map"),
    ("global: {imageRegistry: r.example}", "26.3.3", "ignored-key error global.imageRegistry", "--mirror"),
    ("global: {imagePullSecrets: [a]}", "25.3.4", "ignored-key error global.imagePullSecrets", "--pull-secret"),
    ("operator: {defaultRuntime: containerd}", "26.3.3", "ignored-key warning operator.defaultRuntime", "retired"),
    ("driver: {useNvidiaDriverCRD: true}", "26.7.0", "ignored-key error driver.useNvidiaDriverCRD", "nvidiaDriverCRD.enabled"),
    ("driver: {use_precompiled: true}", "26.7.0", "ignored-key error driver.use_precompiled", "usePrecompiled"),
    ("driver: {enabeld: false}", "26.7.0", "ignored-key error driver.enabeld", "driver.enabled"),
    ("driver: {enabeld: true}", "26.7.0", "ignored-key warning driver.enabeld", "driver.enabled"),
    ("driver.enabled: false", "26.7.0", "ignored-key error driver.enabled", "nested"),
    ("driver: {maxParallelUpgrades: 5}", "26.7.0", "ignored-key error driver.maxParallelUpgrades", "upgradePolicy"),
    ("driver: {upgradePolicy: {podDeletion: {force: true}}}", "26.7.0", "ignored-key error driver.upgradePolicy.podDeletion", "gpuPodDeletion"),
    ("driver: {kernelModuleType: open}", "24.9.2", "ignored-key error driver.kernelModuleType", "v25.3"),
    ("driver: {repoConfig: {data: {a: b}}}", "26.7.0", "ignored-key error driver.repoConfig.data", "kind: GpuOperator"),
    ("devicePlugin: {mps: {root: /mps}}", "26.7.0", "ignored-key error devicePlugin.mps", "kind: GpuOperator"),
    ("devicePlugin: {mps: {root: /run/nvidia/mps}}", "26.7.0", "ignored-key warning devicePlugin.mps", ""),
    ("gfd: {tolerations: [{key: sku}]}", "26.7.0", "ignored-key error gfd.tolerations", "daemonsets.tolerations"),
    ("gfd: {enabled: false, tolerations: [{key: sku}]}", "26.7.0", "ignored-key warning gfd.tolerations", ""),
    ("platform: rke2", "26.7.0", "ignored-key error platform", "kind: GpuOperator"),
    ("gpuCluster: {deployCR: true}", "26.3.3", "ignored-key error gpuCluster.deployCR", "v26.7"),
    ("clusterPolicy: {deployCR: true}", "26.3.3", "ignored-key warning clusterPolicy.deployCR", "v26.7"),
    ("{gpuCluster: {deployCR: true}, driver: {enabled: false}}", "26.7.0", "one-root-resource error gpuCluster.deployCR", ""),
    (f"driver: {{version: '580', {CRD}}}", "26.3.3", "chart-changes-value error driver.version", "number"),
    ("migManager: {config: {default: ''}}", "25.3.4", "chart-changes-value error migManager.config.default", "all-disabled"),
    ("driver: {upgradePolicy: {maxUnavailable: 0}}", "26.7.0", "chart-changes-value warning driver.upgradePolicy.maxUnavailable", "25%"),
    ("driver: {upgradePolicy: {maxParallelUpgrades: null}}", "26.7.0", "chart-changes-value warning driver.upgradePolicy.maxParallelUpgrades", "no limit"),
    ("driver: {upgradePolicy: {drain: {timeoutSeconds: null}}}", "26.3.3", "null-breaks-chart error driver.upgradePolicy.drain.timeoutSeconds", ""),
    ("toolkit:\n", "26.7.0", "null-breaks-chart error toolkit", ""),
    ("devicePlugin: {config: {create: true, name: a, data: {}}}", "26.3.3", "config-not-created error devicePlugin.config.create", ""),
    ("migManager: {config: {name: a, data: {config.yaml: b}}}", "26.3.3", "config-not-created error migManager.config.data", "create: true"),
    ("gpu-operator: {migManager: {config: {name: a, data: {b: c}}}}", "26.3.3", "config-not-created warning gpu-operator.migManager.config.data", "create: true"),
    ("devicePlugin: {enabled: false, config: {default: a}}", "26.3.3", "config-default-without-name warning devicePlugin.config.default", ""),
    ("devicePlugin: {config: {default: a}}", "26.3.3", "config-default-without-name error devicePlugin.config.default", ""),
    ("devicePlugin: {config: {create: true, name: a, data: {b: {version: v1}}}}", "26.3.3", "config-wrong-shape error devicePlugin.config.data.b", "|-"),
    ("devicePlugin: {config: {create: 'false', name: a, data: {b: c}}}", "26.3.3", "invalid-value error devicePlugin.config.create", "any text"),
    ("operator: {upgradeCRD: false}", "26.3.3", "helm-hook warning operator.upgradeCRD", "CRDs"),
    ("operator: {cleanupCRD: true}", "26.3.3", "helm-hook warning operator.cleanupCRD", "NFD"),
    ("operator: {nodeSelector: {kubernetes.io/os: linux}}", "26.3.3", "helm-hook warning operator.nodeSelector", "Windows"),
    ("driver: {version: 570.10}", "26.7.0", "unquoted-text error driver.version", "570.1"),
    ("ccManager: {defaultMode: on}", "26.7.0", "unquoted-text error ccManager.defaultMode", "true"),
    ("gfd: {env: [{name: A, value: true}]}", "26.7.0", "unquoted-text error gfd.env[0].value", "boolean"),
    ("gfd: {enabled: '${GFD}'}", "26.7.0", "unknown-value warning gfd.enabled", "placeholder"),
    ("gfd: {enabled: maybe}", "26.7.0", "invalid-value error gfd.enabled", ""),
    ("driver: {enable: false}", "26.7.0", "ignored-key error driver.enable", "`driver.enabled`"),
    ("driver: {tag: 580.95.05}", "26.7.0", "ignored-key error driver.tag", "`driver.version`"),
    ("gfd: {extraEnv: [{name: A}]}", "26.7.0", "ignored-key error gfd.extraEnv", "`gfd.env`"),
    ("dcgmExporter: {serviceMonitor: {labels: {a: b}}}", "26.7.0", "ignored-key error dcgmExporter.serviceMonitor.labels", "additionalLabels"),
    ("spec: {driver: {version: '1'}}", "26.7.0", "ignored-key error spec", "to the top"),
    ("nfd: false", "26.7.0", "ignored-key error nfd", "`nfd.enabled`"),
    ("nfd: {enabled: 'false'}", "26.3.3", "quoted-value error nfd.enabled", "as true"),
    ("platform: {openshift: 'false'}", "26.3.3", "quoted-value error platform.openshift", "as true"),
    ("cdi: {enabled: 'true'}", "26.3.3", "quoted-value error cdi.enabled", "fails"),
    ("driver: {enabled: 'true', startupProbe: {periodSeconds: '9'}}", "26.3.3", "quoted-value error driver.startupProbe.periodSeconds", "refuses"),
    ("{gfd: &r {resources: {limits: {cpu: 0.5}}}, operator: *r}", "26.7.0", "unquoted-text error gfd.resources.limits.cpu", "refuses"),
    ("gfd: {imagePullSecrets: [{name: a}]}", "26.7.0", "invalid-value error gfd.imagePullSecrets[0]", "name alone"),
    ("gfd: {image: {tag: a}}", "26.7.0", "invalid-value error gfd.image", "`version`"),
    ("gfd: {env: {A: b}}", "26.7.0", "invalid-value error gfd.env", "name: NAME"),
    ("gfd: [a]", "26.7.0", "invalid-value error gfd", "map"),
    (f"{NFD}: {{gc: {{replicaCount: 0}}}}", "26.7.0", f"chart-changes-value warning {NFD}.gc.replicaCount", "into 1"),
    (f"{NFD}: {{gc: {{port: 9000}}}}", "26.7.0", f"chart-changes-value warning {NFD}.gc.port", "8080"),
    (f"{NFD}: {{worker: {{healthPort: 9000}}}}", "24.9.2", f"chart-changes-value warning {NFD}.worker.healthPort", "probes"),
    (f"{NFD}: {{master: {{extraEnvs: [{{name: A}}]}}}}", "25.3.4", f"chart-changes-value error {NFD}.master.extraEnvs", "container"),
    (f"{NFD}: {{gc: {{podDisruptionBudget: {{enable: true, maxUnavailable: 1}}}}}}", "26.7.0", f"chart-changes-value error {NFD}.gc.podDisruptionBudget.maxUnavailable", "minAvailable: null"),
    (f"{NFD}: {{master: {{serviceAccount: null}}}}", "26.7.0", f"null-breaks-chart error {NFD}.master.serviceAccount", ""),
    (f"{NFD}: {{worker: {{livenessProbe: null}}}}", "25.3.4", f"null-breaks-chart error {NFD}.worker.livenessProbe", ""),
    (f"{NFD}: {{image: {{repository: ''}}}}", "26.7.0", f"null-breaks-chart error {NFD}.image.repository", ""),
    (f"{NFD}: {{worker: {{mountUsrSrc: 'false'}}}}", "25.3.4", f"quoted-value error {NFD}.worker.mountUsrSrc", "as true"),
    (f"{NFD}: {{worker: {{securityContext: {{procMount: Default}}}}}}", "26.7.0", f"unsupported-key warning {NFD}.worker.securityContext.procMount", "overrides"),
    (f"{NFD}: {{worker: {{livenessProbe: {{grpc: {{port: 9000}}}}}}}}", "24.9.2", f"unsupported-key warning {NFD}.worker.livenessProbe.grpc", "overrides"),
    (f"{NFD}: {{global: {{imagePullSecrets: [a]}}}}", "26.3.3", f"invalid-value error {NFD}.global.imagePullSecrets", "- name:"),
    (f"{NFD}: {{gc: {{networkPolicy: null}}}}", "26.7.0", f"null-breaks-chart error {NFD}.gc.networkPolicy", ""),
    (f"{{gds: null, driver: {{{CRD}}}}}", "26.7.0", "null-breaks-chart error gds", ""),
    (f"driver: {{certConfig: null, {CRD}}}", "26.7.0", "null-breaks-chart error driver.certConfig", ""),
    ("driver: {upgradePolicy: {drain: {podSelector: '!keep'}}}", "26.7.0", "chart-changes-value error driver.upgradePolicy.drain.podSelector", "tag"),
    (f"operator: {{version: 'sha256:{'0' * 64}'}}", "26.7.0", "chart-changes-value error operator.version", "@sha256"),
    ("extraObjects: [{kind: A, spec: {'{{ .Release.Name }}': a}}]", "26.7.0", "unsupported-key warning extraObjects", "templating"),
    ("extraObjects: ['{{ include \"a\" . }}']", "26.7.0", "unsupported-key warning extraObjects", "templating"),
]  # fmt: skip


def notable(reading):
    return [finding for finding in reading.findings if finding.severity != "info"]


@pytest.mark.parametrize(("text", "version", "expected", "words"), FINDINGS)
def test_finding(read, text, version, expected, words):
    reading = read(text, version=version)
    [finding] = notable(reading)
    assert f"{finding.rule} {finding.severity} {finding.path}" == expected
    assert words in f"{finding.message} {finding.fix}"
    assert (finding.file, finding.line, finding.rule in READING_RULES) == ("1.yaml", 1, True)
    if finding.rule == "ignored-key" and "enabled: false, " not in text and "deployCR" not in text:
        assert reading.resolve().values == read("{}", version=version).resolve().values


MEANINGS = [
    ("driver: {version: 580}", "driver.version", "580"),
    ("driver: {version: 570.10}", "driver.version", "570.10"),
    ("ccManager: {defaultMode: on}", "ccManager.defaultMode", "on"),
    ("driver: {enabled: no}", "driver.enabled", False),
    ("gfd: {env: [{name: A, value: 010}]}", "gfd.env", [{"name": "A", "value": "010"}]),
    ("driver: {upgradePolicy: {gpuPodDeletion: {force: true}}}", "driver.upgradePolicy.podDeletion.force", True),
    ("platform: {openshift: true}", "operator.scc", True),
    ("nfd: {nodefeaturerules: true}", "nfd.nodeFeatureRules", True),
    (f"{NFD}: {{image: {{repository: 'r.example:5000/a/b'}}}}", "nfd.repository", "r.example:5000/a"),
    ("global: {imagePullSecrets: [{name: a}]}", "nfd.imagePullSecrets", ["a"]),
    (f"{NFD}: {{global: {{imagePullSecrets: [{{name: a}}]}}}}", "nfd.imagePullSecrets", ["a"]),
    (f"{NFD}: {{gc: {{replicaCount: 0}}}}", "nfd.gc.replicaCount", 1),
    ("driver: {upgradePolicy: {maxUnavailable: '2'}}", "driver.upgradePolicy.maxUnavailable", 2),
    (f"driver: {{licensingConfig: {{secretName: a, configMapName: b}}, {CRD}}}", ("nvidiaDrivers", 0, "licensingConfig"), {"secretName": "a", "nlsEnabled": True}),
    ("{driver: {image: mine, nvidiaDriverCRD: {enabled: true, driverType: vgpu-host-manager}}, vgpuManager: {enabled: true}}", ("nvidiaDrivers", 0, "image"), "mine"),
    ("operator: {resources: {limits: {cpu: null}}}", "operator.resources.limits", {"memory": "350Mi"}),
    ("operator: {annotations: {openshift.io/scc: null}}", "operator.annotations", {}),
    ("validator: {version: null}", "validator.version", "v26.7.0"),
    ("toolkit: {repository: '', version: '', image: 'r.example/t:1'}", "toolkit.repository", None),
    ("daemonsets: {tolerations: []}", "daemonsets.tolerations", []),
    ("migManager: {config: {default: ''}}", "migManager.config.default", ""),
    ("dcgmExporter: {config: {create: true, name: a, data: b}}", "dcgmExporter.config.data", {"dcgm-metrics.csv": "b\n"}),
    ("migManager: {config: {create: true, name: a, data: 'b: []'}}", "migManager.config.data", {"config.yaml": "version: v1\nmig-configs:\n  b: []\n"}),
    ("driver: {nvidiaDriverCRD: {enabled: true, deployDefaultCR: false}}", "nvidiaDrivers", []),
    ("driver: {nvidiaDriverCRD: {enabled: true, driverType: vgpu}}", ("nvidiaDrivers", 0, "driverType"), "vgpu"),
    ("clusterPolicy: {deployCR: false}", "policyKind", "none"),
    ("extraObjects: ['{apiVersion: v1, kind: A, metadata: {name: \"{{ .Release.Namespace }}\"}}']", ("extraObjects", 0, "metadata"), {"name": "gpu-operator"}),
]  # fmt: skip


@pytest.mark.parametrize(("text", "path", "expected"), MEANINGS)
def test_meaning(read, text, path, expected):
    assert read(text).resolve()[path] == expected


def test_the_charts_name_labels_the_operands_and_not_the_nvidia_driver(read):
    *_, policy, driver = render.objects(read(f"{{nameOverride: gpus, driver: {{{CRD}}}}}").resolve())
    assert policy["metadata"]["labels"]["app.kubernetes.io/name"] == "gpus"
    assert policy["spec"]["daemonsets"]["labels"] == {"app.kubernetes.io/managed-by": "gpus"}
    assert "labels" not in driver["spec"]


def test_a_switch_that_the_chart_lacks_lets_no_key_through(read):
    text = "{gpuCluster: {deployCR: true}, daemonsets: {podSecurityContext: {runAsUser: 0}}}"
    assert read(text, version="26.3.3").resolve()["daemonsets.podSecurityContext"] is None


def test_extra_objects_of_one_kind_and_name_are_all_rendered(read):
    extras = [{"apiVersion": f"{group}/v1", "kind": "Gateway", "metadata": {"name": "a"}} for group in ("a.io", "b.io")]
    assert render.objects(read_values({"extraObjects": extras}).resolve())[-2:] == extras


def test_files_layer_as_helms_do(read):
    reading = read(
        "driver: {version: '570', env: [{name: A}]}\nmig: {strategy: mixed}\ntoolkit: {installDir: null}",
        "toolkit: {installDir: /opt}\ndriver:\n  env: [{name: B}]\nmig: {strategy: null}",
    )
    config = reading.resolve()
    assert (config["driver.version"], config["driver.env"]) == ("570", [{"name": "B"}])
    assert (config["mig.strategy"], config["toolkit.installDir"]) == (None, "/opt")
    assert place(reading, "driver", "version") == ("driver.version", "1.yaml", 1)
    assert place(reading, "driver", "env", 0, "name") == ("driver.env[0].name", "2.yaml", 3)


def place(reading, *at):
    finding = reading.locate(Finding("a-rule", "error", at, ""))
    return finding.path, finding.file, finding.line


def test_a_finding_has_the_users_spelling_and_line(read):
    reading = read("""
        gpu-operator:
          driver:
            nvidiaDriverCRD:
              enabled: true
          devicePlugin:
            config:
              create: true
              name: sharing
              data:
                any: |-
                  version: v1
                  sharing:
                    mps: {}
    """)
    flag = "gpu-operator.driver.nvidiaDriverCRD.enabled"
    assert place(reading, "driver", "useNvidiaDriverCRD") == (flag, "1.yaml", 4)
    assert place(reading, "nvidiaDrivers", 0, "version") == ("gpu-operator.driver.version", "1.yaml", 2)
    assert place(reading, "devicePlugin", "config", "data", "any", "sharing", "mps")[2] == 13


def test_what_our_objects_correct_is_an_error_only_for_helm(read):
    reading = read("ccManager: {defaultMode: on}\ndriver: {enabeld: false}")
    assert [f.severity for f in reading.findings_for(reading.resolve(derive=False))] == ["error", "error"]
    assert [f.severity for f in reading.findings_for(reading.resolve())] == ["warning", "error"]


def test_openshift_is_a_fact_for_the_rules_and_not_a_preset(read):
    reading = read("platform: {openshift: true}")
    assert (reading.resolve(derive=False)["platform"], reading.resolve()["platform"]) == ("openshift", None)


def test_a_placeholder_is_rendered_and_never_judged(read):
    config = read(f"driver: {{version: '${{DRIVER:=580}}', {CRD}}}").resolve()
    assert get(render.objects(config)[-1], "spec.version") == "${DRIVER:=580}"
    with pytest.raises(NotKnown):
        config.plain()[("nvidiaDrivers", 0, "version")]


def test_trees_from_a_preview_hold_unknowns_and_floats():
    env = [{"name": "A", "value": UNKNOWN}, {"name": "B", "value": "b"}]
    values = {"driver": {"enabled": UNKNOWN, "env": env, "version": 580.0, "upgradePolicy": {"maxUnavailable": 2.0}}}
    reading = read_values({**values, "toolkit": UNKNOWN, NFD: {"image": UNKNOWN}})
    config = reading.resolve().plain()
    assert reading.findings == []
    assert (config["driver.version"], config["driver.upgradePolicy.maxUnavailable"]) == ("580", 2)
    assert config[("driver", "env", 1, "value")] == "b"
    for path in ("driver.enabled", ("driver", "env", 0, "value"), "toolkit.enabled", "nfd.repository"):
        with pytest.raises(NotKnown):
            config[path]


def test_a_variable_from_a_secret_is_an_error_since_it_ends_up_empty(read):
    [finding] = notable(read("driver: {env: [{name: A, valueFrom: {secretKeyRef: {name: a, key: b}}}]}"))
    assert (finding.severity, finding.path) == ("error", "driver.env[0].valueFrom")
    assert "`driver.secretEnv`" in finding.fix


def test_a_rules_advice_is_in_the_charts_spelling(read):
    finding = Finding("a-rule", "error", (), "`nfd.enabled` is on.", "See `nfd.worker.tolerations`.")
    located = read("{}").locate(finding)
    assert (located.message, located.fix) == (finding.message, f"See `{NFD}.worker.tolerations`.")
    assert read("kind: GpuOperator").locate(finding) == finding
