apiVersion: apps/v1
kind: StatefulSet
metadata: { name: prometheus }
spec:
  serviceName: prometheus
  replicas: 1
  selector: { matchLabels: { app: prometheus } }
  template:
    metadata: { labels: { app: prometheus } }
    spec:
      securityContext: { runAsUser: 65534, fsGroup: 65534 }
      containers:
        - name: main
          image: prom/prometheus:v3.14.0
          readinessProbe: { httpGet: { path: /-/ready, port: 9090 } }
          resources:
            requests: { cpu: 100m, memory: 256Mi }
            limits: { memory: 1Gi }
          volumeMounts:
            - { name: data, mountPath: /prometheus }
            - { name: config, mountPath: /etc/prometheus }
      volumes:
        - { name: config, configMap: { name: prometheus } }
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        resources: { requests: { storage: 10Gi } }
---
apiVersion: v1
kind: Service
metadata: { name: prometheus }
spec:
  selector: { app: prometheus }
  ports: [{ name: http, port: 9090 }]
---
# Lets Prometheus discover the pods of `enders batch` through DNS.
apiVersion: v1
kind: Service
metadata: { name: shard }
spec:
  clusterIP: None
  selector: { app: shard }
  ports: [{ name: metrics, port: 9100 }]
