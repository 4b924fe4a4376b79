# deploy/new-secrets.sh && docker compose up --build --detach
# Dashboard and API on port 8000, ingest on 8001, Grafana on 3000. See docs/how-to/deploy-with-compose.md.
name: stethos

x-unattended: &unattended
  restart: unless-stopped
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local # rotates, so logs cannot fill the disk

x-stethos: &stethos
  <<: *unattended
  image: stethos:0.1.0
  pull_policy: never
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]

x-settings: &settings
  STETHOS_ADMIN_KEY: ${STETHOS_ADMIN_KEY:?run deploy/new-secrets.sh first}
  STETHOS_DATABASE_URL: ${STETHOS_DATABASE_URL:?run deploy/new-secrets.sh first}
  STETHOS_REDIS_URL: ${STETHOS_REDIS_URL:?run deploy/new-secrets.sh first}
  STETHOS_KAFKA_SERVERS: ${STETHOS_KAFKA_SERVERS:-kafka:9092}
  STETHOS_PUBLIC_URL: ${STETHOS_PUBLIC_URL:-http://localhost:8000}
  STETHOS_METRICS_PORT: "9464"

x-configured: &configured
  <<: *stethos
  environment: *settings
  env_file:
    - {path: .env, required: false} # any other STETHOS_* setting

x-service: &service
  <<: *configured
  depends_on:
    migrate: {condition: service_completed_successfully}
    kafka: {condition: service_healthy}
    redis: {condition: service_started}
  healthcheck:
    test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:8000/readyz')"]
    interval: 15s
    start_period: 60s

services:
  migrate:
    <<: *configured # `restore` runs here too, and needs the settings of Kafka
    build: .
    pull_policy: build
    command: [migrate]
    restart: "no"
    depends_on:
      timescaledb: {condition: service_healthy}

  ingest:
    <<: *service
    command: [service, ingest, --port, "8000"]
    ports: ["${BIND_ADDRESS:-127.0.0.1}:8001:8000"]

  features:
    <<: *service
    command: [service, features, --port, "8000"]

  inference:
    <<: *service
    command: [service, inference, --port, "8000"]

  reasoning:
    <<: *service
    command: [service, reasoning, --port, "8000"]

  recorder:
    <<: *service
    command: [service, recorder, --port, "8000"]

  api:
    <<: *service
    command: [service, api, --port, "8000"]
    ports: ["${BIND_ADDRESS:-127.0.0.1}:8000:8000"]

  # docker compose --profile demo up
  simulated-plant:
    <<: *stethos
    profiles: [demo]
    command: [demo, --to, "http://api:8000"]
    restart: "no"
    environment:
      STETHOS_INGEST_URL: http://ingest:8000
      STETHOS_KEY: ${STETHOS_ADMIN_KEY:?run deploy/new-secrets.sh first}
    depends_on:
      api: {condition: service_healthy}
      ingest: {condition: service_healthy}

  kafka:
    <<: *unattended
    image: apache/kafka:4.1.1
    env_file: [deploy/k8s/overlays/trial/kafka.env]
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      test: [CMD, bash, -c, "exec 3<>/dev/tcp/127.0.0.1/9092"]
      interval: 5s
      start_period: 120s

  timescaledb:
    <<: *unattended
    image: timescale/timescaledb:2.19.3-pg17
    environment:
      POSTGRES_USER: stethos
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run deploy/new-secrets.sh first}
      TIMESCALEDB_TELEMETRY: "off"
      TS_TUNE_MEMORY: 2GB # or it would tune itself for the whole machine
      TS_TUNE_MAX_CONNS: "200"
    shm_size: 256mb
    volumes: ["timescaledb:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, which opens only once the image has finished setting the database up.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, stethos]
      interval: 5s
      start_period: 120s

  redis:
    <<: *unattended
    image: redis:7.2-alpine
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?run deploy/new-secrets.sh first}"]

  prometheus:
    <<: *unattended
    image: prom/prometheus:v3.5.0
    command:
      - --config.file=/etc/prometheus/prometheus.yaml
      - --storage.tsdb.path=/prometheus
      - --storage.tsdb.retention.size=2GB
    volumes:
      - ./deploy/compose/prometheus.yaml:/etc/prometheus/prometheus.yaml:ro
      - ./deploy/monitoring/alerts.yaml:/etc/monitoring/alerts.yaml:ro
      - prometheus:/prometheus

  grafana:
    <<: *unattended
    image: grafana/grafana:12.1.0
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?run deploy/new-secrets.sh first}
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/stethos.json
    ports: ["${BIND_ADDRESS:-127.0.0.1}:3000:3000"]
    volumes:
      - ./deploy/compose/grafana-datasource.yaml:/etc/grafana/provisioning/datasources/stethos.yaml:ro
      - ./deploy/compose/grafana-dashboards.yaml:/etc/grafana/provisioning/dashboards/stethos.yaml:ro
      - ./deploy/monitoring/dashboard.json:/etc/grafana/dashboards/stethos.json:ro
      - grafana:/var/lib/grafana

volumes:
  grafana:
  kafka:
  prometheus:
  timescaledb:
