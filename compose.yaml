# Runs the five services, ClickHouse, Prometheus and Grafana on one host. See docs/operations.md.
name: enders

x-hardened: &hardened
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-settings: &settings
  ENDERS_TOKEN: ${ENDERS_TOKEN:?see docs/operations.md}
  ENDERS_WORLD_ADDRESS: dns:///world:7601
  ENDERS_DESK_ADDRESS: dns:///desk:7602
  ENDERS_BRAIN_ADDRESS: dns:///brain:7603
  ENDERS_VERIFIER_ADDRESS: dns:///verifier:7604
  ENDERS_METRICS_ADDRESS: 0.0.0.0:9100
  ENDERS_REPLICAS: ${ENDERS_REPLICAS:-1}
  ENDERS_LOG_FORMAT: json
  ENDERS_LOG_LEVEL: INFO

x-service: &service
  <<: *hardened
  image: enders-bench:0.3.0
  pull_policy: never
  tmpfs: [/tmp, "/data:uid=10001"]
  stop_grace_period: 60s

services:
  world:
    <<: *service
    command: [enders, service, world]
    environment: { <<: *settings, ENDERS_WORLD_ADDRESS: "0.0.0.0:7601" }
    deploy: { replicas: "${ENDERS_REPLICAS:-1}" }

  desk:
    <<: *service
    command: [enders, service, desk]
    environment: { <<: *settings, ENDERS_DESK_ADDRESS: "0.0.0.0:7602" }
    env_file: [{ path: crs.env, required: false }]
    deploy: { replicas: "${ENDERS_REPLICAS:-1}" }

  verifier:
    <<: *service
    command: [enders, service, verifier]
    environment: { <<: *settings, ENDERS_VERIFIER_ADDRESS: "0.0.0.0:7604" }
    deploy: { replicas: "${ENDERS_REPLICAS:-1}" }

  brain:
    <<: *service
    command: [enders, service, brain]
    environment: { <<: *settings, ENDERS_BRAIN_ADDRESS: "0.0.0.0:7603", ENDERS_VAULT_KEY: "${ENDERS_VAULT_KEY:-}" }
    env_file: [{ path: keys.env, required: false }]
    tmpfs: [/tmp]
    volumes: ["vault:/data"]

  gateway:
    <<: *service
    build: .
    pull_policy: build
    command: [enders, service, gateway, --host, 0.0.0.0]
    environment:
      <<: *settings
      ENDERS_CLICKHOUSE_URL: http://enders:${CLICKHOUSE_PASSWORD:?see docs/operations.md}@clickhouse:8123
    ports: ["127.0.0.1:7600:7600"]
    depends_on: { clickhouse: { condition: service_healthy } }

  clickhouse:
    <<: *hardened
    image: clickhouse/clickhouse-server:26.12
    user: "101:101"
    environment:
      CLICKHOUSE_SKIP_USER_SETUP: "1"
      ENDERS_PASSWORD: ${CLICKHOUSE_PASSWORD:?see docs/operations.md}
      GRAFANA_PASSWORD: ${CLICKHOUSE_READER_PASSWORD:?see docs/operations.md}
    volumes:
      - clickhouse:/var/lib/clickhouse
      - ./k8s/base/clickhouse-users.xml:/etc/clickhouse-server/users.d/enders.xml:ro
    tmpfs: [/tmp, "/var/log/clickhouse-server:uid=101"]
    ulimits: { nofile: 262144 }
    healthcheck:
      test: [CMD, wget, --quiet, --spider, "http://127.0.0.1:8123/ping"]
      interval: 5s
      retries: 24

  prometheus:
    <<: *hardened
    image: prom/prometheus:v3.14.0
    volumes:
      - prometheus:/prometheus
      - ./k8s/monitoring/prometheus:/etc/prometheus:ro
    ports: ["127.0.0.1:9090:9090"]

  grafana:
    <<: *hardened
    image: grafana/grafana:13.2.1
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?see docs/operations.md}
      CLICKHOUSE_READER_PASSWORD: ${CLICKHOUSE_READER_PASSWORD:?see docs/operations.md}
    env_file: [k8s/monitoring/grafana/settings.env]
    volumes:
      - grafana:/var/lib/grafana
      - ./k8s/monitoring/grafana/datasources.yaml:/etc/grafana/provisioning/datasources/enders.yaml:ro
      - ./k8s/monitoring/grafana/providers.yaml:/etc/grafana/provisioning/dashboards/enders.yaml:ro
      - ./k8s/monitoring/grafana/dashboards:/etc/dashboards:ro
    tmpfs: [/tmp]
    ports: ["127.0.0.1:3000:3000"]

volumes:
  vault:
  clickhouse:
  prometheus:
  grafana:
