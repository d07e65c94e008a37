# Input for `promtool test rules`. Each alert has one case that fires and one that must not fire.
rule_files: [../../k8s/monitoring/prometheus/alerts.yml]
evaluation_interval: 1m
tests:
  - name: providers
    interval: 1m
    input_series:
      - { series: 'enders_brain_call_seconds_count{brain="sound"}', values: 0+100x40 }
      - { series: 'enders_brain_failures_total{brain="sound", kind="timeout"}', values: 0+10x40 }
      - { series: 'enders_brain_failures_total{brain="sound", kind="rate_limit"}', values: 0+10x40 }
      - { series: 'enders_brain_call_seconds_count{brain="dead"}', values: 0x40 }
      - { series: 'enders_brain_failures_total{brain="dead", kind="unreachable"}', values: 0+10x40 }
      - { series: 'enders_brain_call_seconds_count{brain="limited"}', values: 0+100x40 }
      - { series: 'enders_brain_failures_total{brain="limited", kind="rate_limit"}', values: 0+50x40 }
      - { series: 'enders_brain_call_seconds_bucket{brain="sound", le="120"}', values: 0+99x40 }
      - { series: 'enders_brain_call_seconds_bucket{brain="sound", le="300"}', values: 0+100x40 }
      - { series: 'enders_brain_call_seconds_bucket{brain="sound", le="+Inf"}', values: 0+100x40 }
      - { series: 'enders_brain_call_seconds_bucket{brain="slow", le="120"}', values: 0+5x40 }
      - { series: 'enders_brain_call_seconds_bucket{brain="slow", le="300"}', values: 0+10x40 }
      - { series: 'enders_brain_call_seconds_bucket{brain="slow", le="+Inf"}', values: 0+10x40 }
    alert_rule_test:
      - { eval_time: 3m, alertname: ProviderFailing }
      - eval_time: 20m
        alertname: ProviderFailing
        exp_alerts:
          - exp_labels: { severity: warning, brain: dead }
            exp_annotations: { summary: More than 20% of calls to dead fail. }
      - eval_time: 20m
        alertname: ProviderThrottling
        exp_alerts:
          - exp_labels: { severity: warning, brain: limited }
            exp_annotations: { summary: limited is rate-limiting calls; set its limit with --rpm. }
      - eval_time: 20m
        alertname: ProviderSlow
        exp_alerts:
          - exp_labels: { severity: warning, brain: slow }
            exp_annotations: { summary: The p90 latency of slow exceeds 120 seconds. }

  - name: stops, also of a shard that was scraped only once
    interval: 1m
    input_series:
      - { series: 'enders_brain_up{service="brain", brain="sound"}', values: 1x60 }
      - { series: 'enders_brain_up{service="brain", brain="unpaid"}', values: 1x4 0x55 }
      - { series: 'enders_brain_up{service="shard", brain="keyless"}', values: _ 0 stale }
      - { series: 'enders_runs_total{service="shard", status="incomplete"}', values: _ 1 stale }
      - { series: 'enders_runs_total{service="gateway", status="incomplete"}', values: 3x44 4x15 }
      - { series: 'enders_runs_total{service="gateway", status="complete"}', values: 0+1x60 }
    alert_rule_test:
      - eval_time: 20m
        alertname: BrainStopped
        exp_alerts:
          - exp_labels: { severity: critical, brain: unpaid }
            exp_annotations: { summary: "unpaid stopped because of an API key, quota or configuration error." }
          - exp_labels: { severity: critical, brain: keyless }
            exp_annotations: { summary: "keyless stopped because of an API key, quota or configuration error." }
      - { eval_time: 50m, alertname: BrainStopped }
      - eval_time: 20m
        alertname: RunStoppedShort
        exp_alerts:
          - exp_labels: { severity: warning, service: shard }
            exp_annotations: { summary: A shard left a run incomplete; `enders runs` lists it. }
      - eval_time: 50m
        alertname: RunStoppedShort
        exp_alerts:
          - exp_labels: { severity: warning, service: gateway }
            exp_annotations: { summary: A gateway left a run incomplete; `enders runs` lists it. }

  - name: ten quiet minutes, then trouble
    interval: 1m
    input_series:
      - { series: 'enders_waiting{needs="store"}', values: 0x10 1x20 }
      - { series: 'enders_waiting{needs="desk"}', values: 0x18 1 0x10 }
      - { series: enders_store_lag_seconds, values: 0.4x10 60+60x20 }
      - { series: 'enders_world_tick_lateness_seconds_bucket{le="1"}', values: 0+100x10 1000x20 }
      - { series: 'enders_world_tick_lateness_seconds_bucket{le="5"}', values: 0+100x30 }
      - { series: 'enders_world_tick_lateness_seconds_bucket{le="+Inf"}', values: 0+100x30 }
      - { series: 'enders_world_stale_decisions_total{reason="timed_out"}', values: 0+1x10 20+10x20 }
      - { series: 'enders_world_stale_decisions_total{reason="overtaken"}', values: 0+100x30 }
      - { series: 'up{job="enders", service="world", instance="a"}', values: 1x10 0x20 }
      - { series: 'up{job="enders", service="world", instance="b"}', values: 1x30 }
      - { series: 'up{job="enders", service="desk"}', values: 1x10 0x20 }
      - { series: 'up{job="enders", service="brain"}', values: 1x10 stale }
      - { series: 'up{job="enders", service="verifier"}', values: 1x30 }
      - { series: 'up{job="enders", service="gateway"}', values: 1x30 }
      - { series: 'up{job="enders", service="shard"}', values: 0x30 }
    promql_expr_test:
      - { expr: ALERTS, eval_time: 10m }
    alert_rule_test:
      - eval_time: 20m
        alertname: RunWaiting
        exp_alerts:
          - exp_labels: { severity: critical, needs: store }
            exp_annotations: { summary: Runs are waiting for the store. }
      - eval_time: 20m
        alertname: StoreLagging
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations: { summary: Writes to ClickHouse are delayed by more than 30 seconds. }
      - eval_time: 20m
        alertname: LiveWorldsLate
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: Live worlds are lagging; add replicas to the world service. }
      - eval_time: 20m
        alertname: DecisionsTimingOut
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: Decisions in live worlds are timing out. }
      - eval_time: 20m
        alertname: ServiceDown
        exp_alerts:
          - exp_labels: { severity: critical, service: desk }
            exp_annotations: { summary: No replica of desk is reachable. }
          - exp_labels: { severity: critical, service: brain }
            exp_annotations: { summary: No replica of brain is reachable. }
