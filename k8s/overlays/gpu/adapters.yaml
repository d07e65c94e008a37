# Untested: an API server validated the pod templates, but this was never run or checked against KubeRay.
# Set `model_source` and BUCKET. The adapter in BUCKET/adapters/NAME is served as the model `base:NAME`.
apiVersion: ray.io/v1
kind: RayService
metadata: { name: adapters }
spec:
  serveConfigV2: |
    applications:
      - name: adapters
        import_path: ray.serve.llm:build_openai_app
        route_prefix: /
        args:
          llm_configs:
            - model_loading_config: { model_id: base, model_source: Qwen/Qwen2.5-7B-Instruct }
              lora_config: { dynamic_lora_loading_path: "s3://BUCKET/adapters", max_num_adapters_per_replica: 8 }
              engine_kwargs:
                max_model_len: 8192
                enable_lora: true
                max_loras: 8
                max_lora_rank: 64
                enable_auto_tool_choice: true
                tool_call_parser: hermes
              deployment_config:
                autoscaling_config: { min_replicas: 1, max_replicas: 1 }
  rayClusterConfig:
    rayVersion: 2.61.0
    headGroupSpec:
      rayStartParams: { num-gpus: "0", disable-usage-stats: "true" }
      template:
        metadata: &labelled { labels: { app: adapters } }
        spec:
          <<: &pod
            automountServiceAccountToken: false
            securityContext: { runAsNonRoot: true, runAsUser: 1000, seccompProfile: { type: RuntimeDefault } }
            volumes: [{ name: quiet, configMap: { name: ray-quiet } }]
          containers:
            - <<: &ray
                name: ray
                image: rayproject/ray-llm:2.61.0-py312-cu130
                securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: [ALL] } }
                envFrom: [{ secretRef: { name: enders-adapters, optional: true } }]
                env:
                  - { name: RAY_USAGE_STATS_ENABLED, value: "0" }
                  - { name: VLLM_NO_USAGE_STATS, value: "1" }
                  - { name: HF_HUB_DISABLE_TELEMETRY, value: "1" }
                  - { name: AWS_EC2_METADATA_DISABLED, value: "true" }
                volumeMounts:
                  - { name: quiet, mountPath: /home/ray/ray_bootstrap_config.yaml, subPath: empty.yaml }
              resources:
                requests: { cpu: "2", memory: 8Gi }
                limits: { cpu: "2", memory: 8Gi }
    workerGroupSpecs:
      - groupName: gpu
        replicas: 1
        minReplicas: 1
        maxReplicas: 1
        rayStartParams: {}
        template:
          metadata: *labelled
          spec:
            <<: *pod
            tolerations: [{ key: nvidia.com/gpu, operator: Exists, effect: NoSchedule }]
            containers:
              - <<: *ray
                resources:
                  requests: { cpu: "4", memory: 32Gi }
                  limits: { cpu: "4", memory: 32Gi, nvidia.com/gpu: "1" }
---
# Without this file in its home directory, Ray queries cloud metadata endpoints even with usage statistics off.
apiVersion: v1
kind: ConfigMap
metadata: { name: ray-quiet }
data: { empty.yaml: "{}" }
