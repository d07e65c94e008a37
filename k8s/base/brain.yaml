# Never run two replicas, even during a rollout: provider rate limits and run budgets are in-process state.
apiVersion: apps/v1
kind: Deployment
metadata: { name: brain }
spec:
  replicas: 1
  strategy: { type: Recreate }
  selector: { matchLabels: { app: brain } }
  template:
    metadata: { labels: { app: brain } }
    spec:
      containers:
        - name: main
          command: [enders, service, brain]
          envFrom:
            - configMapRef: { name: settings }
            - secretRef: { name: enders-keys, optional: true }
          env:
            - { name: ENDERS_BRAIN_ADDRESS, value: "0.0.0.0:7603" }
            - name: ENDERS_VAULT_KEY
              valueFrom: { secretKeyRef: { name: enders, key: ENDERS_VAULT_KEY } }
          resources:
            requests: { cpu: 250m, memory: 256Mi }
            limits: { memory: 2Gi }
      volumes:
        - { name: data, persistentVolumeClaim: { claimName: vault } }
---
apiVersion: v1
kind: Service
metadata: { name: brain }
spec:
  clusterIP: None
  selector: { app: brain }
  ports: [{ name: grpc, port: 7603 }]
---
# Stores the encrypted API keys that were registered through the REST API.
apiVersion: v1
kind: PersistentVolumeClaim
metadata: { name: vault }
spec:
  accessModes: [ReadWriteOnce]
  resources: { requests: { storage: 1Gi } }
