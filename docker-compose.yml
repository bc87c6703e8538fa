# Kafka, Redis, the service, a simulated feed, Prometheus and Grafana: see docs/deployment.md.
# Ports are published on loopback only.
name: nplsa

x-nplsa: &nplsa
  build: { context: ., dockerfile: deploy/Dockerfile }
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  # Makes the service's token and Grafana's password at the first start. Their readers run as
  # different users, so each is guarded by a volume of its own rather than by its file's mode.
  secrets:
    image: redis:8.10.1 # for its shell
    network_mode: none
    volumes: ["token:/secrets/nplsa", "password:/secrets/grafana"]
    working_dir: /secrets
    entrypoint:
      - sh
      - -ec
      - |
        for file in nplsa/token grafana/password; do
          [ -s $$file ] || od -An -N16 -tx1 /dev/urandom | tr -d ' ' >$$file
        done

  kafka:
    image: apache/kafka:4.3.1
    restart: unless-stopped
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_LISTENERS: HOST://:9092,CONTROLLER://:9093,INTERNAL://:19092
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,INTERNAL://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,CONTROLLER:PLAINTEXT,INTERNAL:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INTERNAL
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
    healthcheck:
      test: /opt/kafka/bin/kafka-broker-api-versions.sh --bootstrap-server kafka:19092
      interval: 10s
      timeout: 10s
      retries: 12

  redis:
    image: redis:8.10.1
    restart: unless-stopped
    command: [redis-server, --appendonly, "yes", --maxmemory-policy, noeviction]
    volumes: ["redis:/data"]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

  nplsa:
    <<: *nplsa
    entrypoint: [sh, -ec, 'export NPLSA_TOKEN="$$(cat /secrets/nplsa/token)"; exec nplsa "$$@"', sh]
    command: [run, "kafka://kafka:19092/posts"]
    environment:
      NPLSA_STATE: redis://redis:6379/0
      NPLSA_LISTEN: 0.0.0.0:8000
    ports: ["127.0.0.1:8000:8000"]
    volumes: ["token:/secrets/nplsa:ro"]
    stop_grace_period: 30s
    depends_on:
      secrets: { condition: service_completed_successfully }
      kafka: { condition: service_healthy }
      redis: { condition: service_healthy }
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 10s
      start_period: 60s

  feed:
    <<: *nplsa
    command: [publish, "demo:", --to, "kafka://kafka:19092/posts"]
    depends_on:
      kafka: { condition: service_healthy }

  # It has no login and holds the topics' labels, so its port is not published.
  prometheus:
    image: prom/prometheus:v3.15.1
    restart: unless-stopped
    volumes:
      - ./deploy/prometheus:/etc/prometheus:ro
      - token:/secrets/nplsa:ro
      - prometheus:/prometheus
    depends_on:
      secrets: { condition: service_completed_successfully }
    healthcheck:
      test: [CMD, wget, -qO, /dev/null, "http://127.0.0.1:9090/-/ready"]
      interval: 10s
      start_period: 30s

  grafana:
    image: grafana/grafana:13.2.3
    restart: unless-stopped
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./deploy/grafana/provisioning/datasources:/etc/grafana/provisioning/datasources:ro
      - ./deploy/grafana/provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ./deploy/grafana/dashboards:/etc/grafana/dashboards:ro
      - password:/secrets/grafana:ro
      - grafana:/var/lib/grafana
    environment:
      GF_SECURITY_ADMIN_PASSWORD__FILE: /secrets/grafana/password
      GF_SECURITY_COOKIE_SAMESITE: strict
      GF_AUTH_ANONYMOUS_ENABLED: "false"
      GF_USERS_ALLOW_SIGN_UP: "false"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_NEWS_NEWS_FEED_ENABLED: "false"
      # Otherwise Grafana downloads plugins at start, and a failed update unloads the bundled one.
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
      GF_PLUGINS_PREINSTALL_AUTO_UPDATE: "false"
      GF_PLUGINS_PUBLIC_KEY_RETRIEVAL_DISABLED: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/nplsa.json
    depends_on:
      secrets: { condition: service_completed_successfully }
      prometheus: { condition: service_healthy }
    healthcheck:
      test: [CMD, wget, -qO, /dev/null, "http://127.0.0.1:3000/api/health"]
      interval: 10s
      start_period: 60s

volumes:
  kafka:
  redis:
  prometheus:
  grafana:
  token:
  password:
