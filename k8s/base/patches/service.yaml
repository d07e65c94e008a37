# Settings that the five services share.
apiVersion: apps/v1
kind: Deployment
metadata: { name: any }
spec:
  template:
    spec:
      # Must exceed twice ENDERS_DRAIN_SECONDS: the gateway drains episodes, then flushes pending writes.
      terminationGracePeriodSeconds: 60
      securityContext: { runAsUser: 10001, fsGroup: 10001 }
      containers:
        - name: main
          image: enders-bench
          env:
            - name: ENDERS_TOKEN
              valueFrom: { secretKeyRef: { name: enders, key: ENDERS_TOKEN } }
          ports:
            - { name: metrics, containerPort: 9100 }
          volumeMounts:
            - { name: data, mountPath: /data }
