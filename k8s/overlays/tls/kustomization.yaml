# Enables TLS between the services. The Secret `enders-tls` must contain tls.crt, tls.key and ca.crt,
# with the certificate issued for the name `enders`.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../../base]
patches:
  - target: { kind: Deployment, name: "world|desk|brain|verifier|gateway" }
    patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: { name: any }
      spec:
        template:
          spec:
            containers:
              - name: main
                env:
                  - { name: ENDERS_TLS_CERT, value: /etc/enders-tls/tls.crt }
                  - { name: ENDERS_TLS_KEY, value: /etc/enders-tls/tls.key }
                  - { name: ENDERS_TLS_CA, value: /etc/enders-tls/ca.crt }
                volumeMounts:
                  - { name: tls, mountPath: /etc/enders-tls, readOnly: true }
            volumes:
              - { name: tls, secret: { secretName: enders-tls } }
