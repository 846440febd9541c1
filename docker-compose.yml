# `docker compose up --detach` starts everything. Settings go in .env; docs/deploying.md lists them.
name: swarmstudio

x-image: &image
  build: .
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-studio: &studio
  <<: *image
  env_file:
    - {path: .env, required: false}
  environment:
    DATABASE_URL_FILE: /passwords/database_url
    REDIS_URL_FILE: /passwords/redis_url
    SWARMSTUDIO_DATA: /data
    SWARMSTUDIO_URL: ${SWARMSTUDIO_URL:-http://localhost:${SWARMSTUDIO_PORT:-8000}}
    OPENAI_API_KEY: ${OPENAI_API_KEY:-}
    OPENAI_BASE_URL: ${OPENAI_BASE_URL:-}
    ANTHROPIC_API_KEY: ${ANTHROPIC_API_KEY:-}
    GEMINI_API_KEY: ${GEMINI_API_KEY:-}
  # For a model server on the host. Docker Desktop has this name already; Docker on Linux does not.
  extra_hosts:
    - host.docker.internal:host-gateway
  volumes:
    - data:/data
    - passwords:/passwords:ro

x-server: &server
  <<: *studio
  restart: unless-stopped
  stop_grace_period: 30s
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_healthy}

x-checked: &checked
  interval: 10s
  timeout: 5s
  retries: 5
  start_period: 30s

services:
  passwords:
    <<: *image
    command: [make-passwords, /passwords, "postgres:5432", "redis:6379"]
    volumes:
      - passwords:/passwords

  migrate:
    <<: *studio
    command: [swarmstudio, migrate]
    depends_on:
      postgres: {condition: service_healthy}

  web:
    <<: *server
    command: [swarmstudio, start, --host, 0.0.0.0, --port, "8000", --no-browser]
    ports:
      - ${SWARMSTUDIO_BIND:-127.0.0.1}:${SWARMSTUDIO_PORT:-8000}:8000
    healthcheck:
      <<: *checked
      test:
        - CMD
        - python
        - -c
        - from http.client import HTTPConnection as C; c = C('127.0.0.1', 8000); c.request('GET', '/healthz'); assert c.getresponse().status == 200

  worker:
    <<: *server
    command: [swarmstudio, worker, --concurrency, "${SWARMSTUDIO_CONCURRENCY:-200}", --heartbeat, /tmp/heartbeat]
    deploy:
      replicas: ${SWARMSTUDIO_WORKERS:-2}
    healthcheck:
      <<: *checked
      test: [CMD-SHELL, "find /tmp/heartbeat -mmin -1 | grep -q ."]

  postgres:
    image: postgres:17
    restart: unless-stopped
    # Each web server and worker may hold 20 connections.
    command: [postgres, -c, max_connections=300]
    shm_size: 256mb
    environment:
      POSTGRES_USER: studio
      POSTGRES_PASSWORD_FILE: /passwords/postgres
    volumes:
      - postgres:/var/lib/postgresql/data
      - passwords:/passwords:ro
    depends_on:
      passwords: {condition: service_completed_successfully}
    healthcheck:
      <<: *checked
      # Over TCP, because the server that runs during the first set-up listens on its socket alone.
      test: [CMD, pg_isready, -h, 127.0.0.1, -p, "5432", -U, studio]

  redis:
    image: redis:7
    restart: unless-stopped
    # It saves nothing: workers send again whatever it loses.
    command: [redis-server, /passwords/redis.conf, --bind, 0.0.0.0, --port, "6379", --save, ""]
    volumes:
      - passwords:/passwords:ro
    depends_on:
      passwords: {condition: service_completed_successfully}
    healthcheck:
      <<: *checked
      test: [CMD-SHELL, "REDISCLI_AUTH=$$(cat /passwords/redis) redis-cli -p 6379 ping | grep -q PONG"]

  ollama:
    image: ollama/ollama
    profiles: [ollama]
    environment:
      OLLAMA_CONTEXT_LENGTH: ${OLLAMA_CONTEXT_LENGTH:-8192}
    restart: unless-stopped
    volumes:
      - ollama:/root/.ollama
    healthcheck:
      <<: *checked
      test: [CMD, ollama, list]

volumes:
  data:
  passwords:
  postgres:
  ollama:
