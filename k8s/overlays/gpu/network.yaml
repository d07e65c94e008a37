apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: { name: to-adapters }
spec:
  podSelector: { matchLabels: { app: adapters } }
  ingress:
    - from:
        - podSelector: { matchLabels: { app: adapters } }
    - from:
        - podSelector: { matchExpressions: [{ key: app, operator: In, values: [brain, shard] }] }
      ports: [{ port: 8000 }]
    # The Ray dashboard executes arbitrary code, so only the KubeRay operator's namespace may reach it.
    - from:
        - namespaceSelector: { matchLabels: { enders-bench/kuberay: "true" } }
      ports: [{ port: 8000 }, { port: 8265 }]
