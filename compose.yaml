# docs/production.md says how to start this.
services:
  ratchet:
    build: .
    command: ["serve", "--host", "0.0.0.0", "--processes", "2"]
    # Providers' keys and Ratchet's other variables.
    env_file: .env
    environment:
      DATABASE_URL: postgres://ratchet:${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}@database/ratchet
      # A target inherits the environment, but for Ratchet's own variables.
      POSTGRES_PASSWORD: ""
    ports: ["127.0.0.1:8000:8000"]
    # The secret key is here. Without it, the vault and providers' keys cannot be read.
    volumes: ["data:/data"]
    # It collects the workers that Ratchet has to kill.
    init: true
    # Longer than Ratchet's own grace period, and the saving that follows.
    stop_grace_period: 50s
    restart: unless-stopped
    depends_on:
      database:
        condition: service_healthy

  database:
    image: postgres:17
    environment:
      POSTGRES_USER: ratchet
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    command: ["postgres", "-c", "max_connections=200"]
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "ratchet"]
      interval: 5s
      retries: 12
    restart: unless-stopped

volumes:
  data:
  database:
