# Needs REDIS_PASSWORD (letters and digits) and BAYESD_ADMIN_TOKEN, in the environment or in .env.
# More workers: docker compose up --scale worker=4

x-bayesd: &bayesd
  build: .
  init: true
  restart: unless-stopped
  depends_on:
    redis:
      condition: service_healthy

services:
  redis:
    image: redis:7.4
    restart: unless-stopped
    command: >-
      redis-server --requirepass ${REDIS_PASSWORD:?Set REDIS_PASSWORD}
      --appendonly yes --appendfsync always --aof-use-rdb-preamble no --save ""
      --maxmemory ${REDIS_MAXMEMORY:-8gb} --maxmemory-policy noeviction
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    volumes:
      - redis-data:/data
    healthcheck:
      test: redis-cli ping | grep -q PONG
      interval: 5s
      retries: 60

  api:
    <<: *bayesd
    command: api --host 0.0.0.0 --port 8000
    environment:
      BAYESD_REDIS_URL: redis://:${REDIS_PASSWORD}@redis:6379/0
      BAYESD_ADMIN_TOKEN: ${BAYESD_ADMIN_TOKEN:?Set BAYESD_ADMIN_TOKEN}
    ports:
      - 127.0.0.1:${BAYESD_PORT:-8000}:8000
    healthcheck:
      test: python -c "import urllib.request as web; web.urlopen('http://127.0.0.1:8000/healthz')"
      interval: 10s
      start_period: 20s

  worker:
    <<: *bayesd
    command: worker
    environment:
      BAYESD_REDIS_URL: redis://:${REDIS_PASSWORD}@redis:6379/0
    volumes:
      - kernels:/home/bayesd/.cache
    healthcheck:
      test: bayesd worker-health
      interval: 30s
      start_period: 90s

volumes:
  redis-data:
  kernels: # compiled code, so that a new container starts at once
