apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: enders
resources:
  - namespace.yaml
  - world.yaml
  - desk.yaml
  - brain.yaml
  - verifier.yaml
  - gateway.yaml
  - clickhouse.yaml
  - network.yaml
  - ../monitoring
images:
  - name: enders-bench
    newTag: 0.3.0
configMapGenerator:
  - name: settings
    envs: [settings.env]
  - name: clickhouse-users
    files: [enders.xml=clickhouse-users.xml]
patches:
  - path: patches/restricted.yaml
    target: { kind: "Deployment|StatefulSet" }
  - path: patches/service.yaml
    target: { kind: Deployment, name: "world|desk|brain|verifier|gateway" }
  - path: patches/backend.yaml
    target: { kind: Deployment, name: "world|desk|brain|verifier" }
