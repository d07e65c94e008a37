# Serves a base model and its LoRA adapters on GPUs. Requires the KubeRay operator.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: enders
resources:
  - ../../base
  - adapters.yaml
  - network.yaml
