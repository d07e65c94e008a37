global:
  scrape_interval: 10s
  evaluation_interval: 30s
rule_files: [alerts.yml]
scrape_configs:
  # Kubernetes and Compose both resolve a service name to the addresses of all its replicas.
  - job_name: enders
    dns_sd_configs:
      - names: [world, desk, brain, verifier, gateway, shard]
        type: A
        port: 9100
        refresh_interval: 5s
    relabel_configs:
      - { source_labels: [__meta_dns_name], target_label: service }
