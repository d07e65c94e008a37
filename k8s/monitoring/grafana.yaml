apiVersion: apps/v1
kind: Deployment
metadata: { name: grafana }
spec:
  replicas: 1
  selector: { matchLabels: { app: grafana } }
  template:
    metadata: { labels: { app: grafana } }
    spec:
      securityContext: { runAsUser: 472, fsGroup: 472 }
      containers:
        - name: main
          image: grafana/grafana:13.2.1
          envFrom:
            - configMapRef: { name: grafana-settings }
          env:
            - name: GF_SECURITY_ADMIN_PASSWORD
              valueFrom: { secretKeyRef: { name: enders, key: GRAFANA_PASSWORD } }
            - name: CLICKHOUSE_READER_PASSWORD
              valueFrom: { secretKeyRef: { name: enders, key: CLICKHOUSE_READER_PASSWORD } }
          readinessProbe: { httpGet: { path: /api/health, port: 3000 } }
          resources:
            requests: { cpu: 100m, memory: 256Mi }
            limits: { memory: 1Gi }
          volumeMounts:
            - { name: data, mountPath: /var/lib/grafana }
            - { name: datasources, mountPath: /etc/grafana/provisioning/datasources }
            - { name: providers, mountPath: /etc/grafana/provisioning/dashboards }
            - { name: dashboards, mountPath: /etc/dashboards }
      volumes:
        - { name: data, emptyDir: {} }
        - { name: datasources, configMap: { name: grafana-datasources } }
        - { name: providers, configMap: { name: grafana-providers } }
        - { name: dashboards, configMap: { name: grafana-dashboards } }
---
apiVersion: v1
kind: Service
metadata: { name: grafana }
spec:
  selector: { app: grafana }
  ports: [{ name: http, port: 3000 }]
