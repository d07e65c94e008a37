# Deny all ingress, and all egress from the namespace except DNS, unless a policy below allows it.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: { name: default }
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
  egress:
    - to: [{ podSelector: {} }]
    - ports: [{ port: 53, protocol: UDP }, { port: 53, protocol: TCP }]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: { name: from-gateway }
spec:
  podSelector: { matchExpressions: [{ key: app, operator: In, values: [world, desk, brain, verifier] }] }
  ingress:
    - from:
        - podSelector: { matchLabels: { app: gateway } }
      ports: [{ port: 7601 }, { port: 7602 }, { port: 7603 }, { port: 7604 }]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: { name: to-brain }
spec:
  podSelector: { matchLabels: { app: brain } }
  ingress:
    - from:
        - podSelector: { matchExpressions: [{ key: app, operator: In, values: [world, desk] }] }
      ports: [{ port: 7603 }]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: { name: to-clickhouse }
spec:
  podSelector: { matchLabels: { app: clickhouse } }
  ingress:
    - from:
        - podSelector: { matchExpressions: [{ key: app, operator: In, values: [gateway, shard, grafana] }] }
      ports: [{ port: 8123 }]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: { name: to-metrics }
spec:
  podSelector: {}
  ingress:
    - from:
        - podSelector: { matchLabels: { app: prometheus } }
      ports: [{ port: 9100 }]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: { name: to-prometheus }
spec:
  podSelector: { matchLabels: { app: prometheus } }
  ingress:
    - from:
        - podSelector: { matchLabels: { app: grafana } }
      ports: [{ port: 9090 }]
---
# Set enders-bench/client=true on the namespace of the ingress controller and of any other gateway client.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: { name: from-clients }
spec:
  podSelector: { matchExpressions: [{ key: app, operator: In, values: [gateway, grafana] }] }
  ingress:
    - from:
        - namespaceSelector: { matchLabels: { enders-bench/client: "true" } }
      ports: [{ port: 7600 }, { port: 3000 }]
---
# Allow HTTPS to model providers, the credit bureau, Grafana's plugin catalog and model hubs.
# Private and cloud metadata addresses are excluded.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: { name: to-providers }
spec:
  podSelector: { matchExpressions: [{ key: app, operator: In, values: [brain, desk, shard, grafana, adapters] }] }
  policyTypes: [Egress]
  egress:
    - to:
        - ipBlock:
            cidr: 0.0.0.0/0
            except: [10.0.0.0/8, 100.64.0.0/10, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16]
      ports: [{ port: 443 }]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: { name: to-own-models }
spec:
  podSelector: { matchExpressions: [{ key: app, operator: In, values: [brain, shard] }] }
  policyTypes: [Egress]
  egress:
    - to:
        - namespaceSelector: { matchLabels: { enders-bench/models: "true" } }
