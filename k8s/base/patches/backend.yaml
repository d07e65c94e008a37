# Probes for the four gRPC services. They use a separate port, because kubelet gRPC probes do not use TLS.
apiVersion: apps/v1
kind: Deployment
metadata: { name: any }
spec:
  template:
    spec:
      containers:
        - name: main
          startupProbe: { grpc: { port: 7699 }, periodSeconds: 2, failureThreshold: 60 }
          readinessProbe: { grpc: { port: 7699 }, periodSeconds: 5, timeoutSeconds: 5 }
          livenessProbe: { grpc: { port: 7699 }, periodSeconds: 20, timeoutSeconds: 10, failureThreshold: 6 }
