# In a clone of the repository:
#   docker compose -f deploy/compose.yaml up -d --build
#   docker compose -f deploy/compose.yaml exec toolward toolward crawl starter
#   docker compose -f deploy/compose.yaml logs toolward    # has the link that sets up the console
name: toolward

services:
  toolward:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    ports:
      - "127.0.0.1:8080:8080"
    environment:
      TOOLWARD_PUBLIC_URL: ${TOOLWARD_PUBLIC_URL:-http://127.0.0.1:8080}
      TOOLWARD_METRICS_TOKEN: ${TOOLWARD_METRICS_TOKEN:-}
    volumes:
      - data:/data
    read_only: true
    tmpfs:
      - /tmp
    cap_drop:
      - ALL
    security_opt:
      - no-new-privileges:true
    init: true
    restart: unless-stopped
    stop_grace_period: 30s # longer than --shutdown-grace

volumes:
  data:
