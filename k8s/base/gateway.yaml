# One replica: visitor seats and site limits are in-process state. A replacement pod resumes its runs.
apiVersion: apps/v1
kind: Deployment
metadata: { name: gateway }
spec:
  replicas: 1
  selector: { matchLabels: { app: gateway } }
  template:
    metadata: { labels: { app: gateway } }
    spec:
      containers:
        - name: main
          command: [enders, service, gateway, --host, 0.0.0.0]
          envFrom:
            - configMapRef: { name: settings }
          env:
            - name: CLICKHOUSE_PASSWORD
              valueFrom: { secretKeyRef: { name: enders, key: CLICKHOUSE_PASSWORD } }
            - { name: ENDERS_CLICKHOUSE_URL, value: "http://enders:$(CLICKHOUSE_PASSWORD)@clickhouse:8123" }
          startupProbe: { httpGet: { path: /healthz, port: 7600 }, periodSeconds: 2, failureThreshold: 60 }
          readinessProbe: { httpGet: { path: /healthz, port: 7600 }, periodSeconds: 5, timeoutSeconds: 5 }
          livenessProbe:
            httpGet: { path: /healthz, port: 7600 }
            periodSeconds: 20
            timeoutSeconds: 10
            failureThreshold: 6
          resources:
            requests: { cpu: 500m, memory: 512Mi }
            limits: { memory: 2Gi }
      volumes:
        - { name: data, emptyDir: {} }
---
apiVersion: v1
kind: Service
metadata: { name: gateway }
spec:
  selector: { app: gateway }
  ports:
    - { name: http, port: 7600 }
    - { name: metrics, port: 9100 }
