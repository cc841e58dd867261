"""The operator's validating webhook, and certificates for webhooks."""

import base64
from typing import Any

from pulumi_gpu_operator.core.deferred import when_resolved
from pulumi_gpu_operator.core.findings import Finding, refusal
from pulumi_gpu_operator.core.kubernetes.objects import manifest
from pulumi_gpu_operator.core.release import Release
from pulumi_gpu_operator.core.tree import Tree
from pulumi_gpu_operator.network import behaviours
from pulumi_gpu_operator.network.sections import ROOT

from .names import webhook_pod_label

CERTIFICATE_SECRET = "webhook-server-cert"
WEBHOOK_PORT = 9443


def webhook_objects(network: Tree, release: Release) -> dict[str, Tree]:
    prefix, namespace = network["releaseName"], network["namespace"]
    settings, service = network["operator"]["admissionController"], f"{prefix}-webhook-service"
    ports = [{"port": 443, "protocol": "TCP", "targetPort": WEBHOOK_PORT}]
    spec = {"ports": ports, "selector": webhook_pod_label(network)}
    objects = {"webhook-service": manifest("v1", "Service", service, {}, namespace, spec=spec)}

    kinds = {"hostdevicenetwork": "hostdevicenetworks", "nicclusterpolicy": "nicclusterpolicies"}
    if release.has(behaviours.NODE_POLICIES):
        kinds["nicnodepolicy"] = "nicnodepolicies"
    webhooks = [_webhook(kind, plural, service, namespace) for kind, plural in kinds.items()]
    configuration = manifest(
        "admissionregistration.k8s.io/v1",
        "ValidatingWebhookConfiguration",
        f"{prefix}-validating-webhook-configuration",
        _labels(prefix, "webhook", "validating-webhook-configuration", "validatingwebhookconfiguration"),
        webhooks=webhooks,
    )
    if settings.get("useCertManager"):
        name, labels = f"{prefix}-serving-cert", _labels(prefix, "certificate", "serving-cert", "certificate")
        issuer = self_signed_issuer(f"{prefix}-selfsigned-issuer", namespace, labels)
        objects |= {"issuer": issuer, "certificate": certificate(name, CERTIFICATE_SECRET, service, issuer)}
        source = when_resolved(lambda known: f"{known}/{name}", namespace)
        configuration["metadata"]["annotations"] = {"cert-manager.io/inject-ca-from": source}
    elif own := settings.get("certificate"):
        data = {"tls.crt": _encoded(own["tlsCrt"]), "tls.key": _encoded(own["tlsKey"])}
        objects["own-certificate"] = manifest(
            "v1", "Secret", CERTIFICATE_SECRET, {}, namespace, type="Opaque", data=data
        )
        for webhook in webhooks:
            webhook["clientConfig"]["caBundle"] = _encoded(own["caCrt"])
    else:
        at = (*ROOT, "operator", "admissionController", "certificate")
        raise refusal(Finding("invalid-value", "error", at, "Is required unless `useCertManager` is true."))
    return {**objects, "webhook": configuration}


def self_signed_issuer(name: str, namespace: Any, labels: Tree) -> Tree:
    return manifest("cert-manager.io/v1", "Issuer", name, labels, namespace, spec={"selfSigned": {}})


def certificate(name: str, secret: str, service: str, issuer: Tree) -> Tree:
    """A certificate for a Service in the issuer's namespace."""
    namespace, labels = issuer["metadata"]["namespace"], issuer["metadata"].get("labels", {})
    hosts = when_resolved(lambda known: [f"{service}.{known}.svc", f"{service}.{known}.svc.cluster.local"], namespace)
    reference = {"kind": "Issuer", "name": issuer["metadata"]["name"]}
    spec = {"dnsNames": hosts, "issuerRef": reference, "secretName": secret}
    return manifest("cert-manager.io/v1", "Certificate", name, labels, namespace, spec=spec)


def _webhook(kind: str, plural: str, service: str, namespace: Any) -> Tree:
    target = {"name": service, "namespace": namespace, "path": f"/validate-mellanox-com-v1alpha1-{kind}"}
    rule = {
        "apiGroups": ["mellanox.com"],
        "apiVersions": ["v1alpha1"],
        "operations": ["CREATE", "UPDATE"],
        "resources": [plural],
    }
    return {
        "name": f"v{kind}.kb.io",
        "admissionReviewVersions": ["v1"],
        "clientConfig": {"service": target},
        "failurePolicy": "Fail",
        "sideEffects": "None",
        "rules": [rule],
    }


def _labels(release_name: str, component: str, instance: str, name: str) -> Tree:
    labels = {"component": component, "instance": instance, "name": name}
    labels |= {"created-by": release_name, "part-of": release_name}
    return {f"app.kubernetes.io/{key}": value for key, value in labels.items()}


def _encoded(text: Any) -> Any:
    return when_resolved(lambda known: base64.b64encode(known.encode()).decode(), text)
