# A shard pod can exit within a minute, so the rules that cover shards aggregate over a time range.
groups:
  - name: providers
    rules:
      - alert: ProviderFailing
        expr: |
          sum by (brain) (rate(enders_brain_failures_total{kind!="rate_limit"}[5m]))
            > 0.25 * sum by (brain) (rate(enders_brain_call_seconds_count[5m]))
        for: 5m
        labels: { severity: warning }
        annotations: { summary: "More than 20% of calls to {{ $labels.brain }} fail." }
      - alert: ProviderThrottling
        expr: |
          sum by (brain) (rate(enders_brain_failures_total{kind="rate_limit"}[5m]))
            > 0.25 * sum by (brain) (rate(enders_brain_call_seconds_count[5m]))
        for: 15m
        labels: { severity: warning }
        annotations: { summary: "{{ $labels.brain }} is rate-limiting calls; set its limit with --rpm." }
      - alert: ProviderSlow
        expr: histogram_quantile(0.9, sum by (brain, le) (rate(enders_brain_call_seconds_bucket[10m]))) > 120
        for: 10m
        labels: { severity: warning }
        annotations: { summary: "The p90 latency of {{ $labels.brain }} exceeds 120 seconds." }
      - alert: BrainStopped
        expr: |
          min by (brain) (
            min_over_time(enders_brain_up{service="shard"}[30m]) == 0
              or (enders_brain_up == 0 unless enders_brain_up offset 30m == 0)
          )
        labels: { severity: critical }
        annotations: { summary: "{{ $labels.brain }} stopped because of an API key, quota or configuration error." }

  - name: runs
    rules:
      - alert: RunStoppedShort
        expr: |
          count by (service) (
            max_over_time(enders_runs_total{service="shard", status="incomplete"}[30m]) > 0
              or increase(enders_runs_total{status="incomplete"}[30m]) > 0
          )
        labels: { severity: warning }
        annotations: { summary: "A {{ $labels.service }} left a run incomplete; `enders runs` lists it." }
      - alert: RunWaiting
        expr: max by (needs) (max_over_time(enders_waiting[1m])) > 0
        for: 3m
        labels: { severity: critical }
        annotations: { summary: "Runs are waiting for the {{ $labels.needs }}." }
      - alert: StoreLagging
        expr: max(enders_store_lag_seconds) > 30
        for: 2m
        labels: { severity: critical }
        annotations: { summary: "Writes to ClickHouse are delayed by more than 30 seconds." }
      - alert: LiveWorldsLate
        expr: histogram_quantile(0.9, sum by (le) (rate(enders_world_tick_lateness_seconds_bucket[5m]))) > 1
        for: 5m
        labels: { severity: warning }
        annotations: { summary: "Live worlds are lagging; add replicas to the world service." }
      - alert: DecisionsTimingOut
        expr: sum(rate(enders_world_stale_decisions_total{reason="timed_out"}[5m])) > 0.05
        for: 5m
        labels: { severity: warning }
        annotations: { summary: "Decisions in live worlds are timing out." }

  - name: services
    rules:
      - alert: ServiceDown
        expr: |
          sum by (service) (up{job="enders", service!="shard"}) == 0
            or absent(up{service="world"}) or absent(up{service="desk"}) or absent(up{service="brain"})
            or absent(up{service="verifier"}) or absent(up{service="gateway"})
        for: 2m
        labels: { severity: critical }
        annotations: { summary: "No replica of {{ $labels.service }} is reachable." }
