# The six services and the migration. They read their secrets from the Secret `stethos`, which you create.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: stethos

resources:
  - namespace.yaml
  - workloads.yaml
  - services.yaml
  - disruption-budgets.yaml
  - network-policies.yaml

labels:
  - pairs: {app.kubernetes.io/part-of: stethos}
    includeTemplates: true

configMapGenerator:
  - name: stethos
    literals:
      - STETHOS_METRICS_PORT=9464
      # A features pod asks for one core, and more pods share the work.
      - STETHOS_FEATURE_WORKERS=1

patches:
  - path: every-pod.yaml
    target: {kind: Deployment|Job}
  - path: every-service.yaml
    target: {kind: Deployment}

images:
  - {name: stethos, newTag: 0.1.0}
