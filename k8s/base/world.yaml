# The gRPC Services are headless, so that clients resolve every replica and balance by round robin.
apiVersion: apps/v1
kind: Deployment
metadata: { name: world }
spec:
  replicas: 2
  selector: { matchLabels: { app: world } }
  template:
    metadata: { labels: { app: world } }
    spec:
      containers:
        - name: main
          command: [enders, service, world]
          envFrom:
            - configMapRef: { name: settings }
          env:
            - { name: ENDERS_WORLD_ADDRESS, value: "0.0.0.0:7601" }
          resources:
            requests: { cpu: 250m, memory: 256Mi }
            limits: { memory: 2Gi }
      volumes:
        - { name: data, emptyDir: {} }
---
apiVersion: v1
kind: Service
metadata: { name: world }
spec:
  clusterIP: None
  selector: { app: world }
  ports: [{ name: grpc, port: 7601 }]
