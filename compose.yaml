services:
  lathe:
    build: .
    restart: unless-stopped
    env_file:
      - path: .env
        required: false
    # These win over .env.
    environment:
      HOST: 0.0.0.0
      PORT: "${PORT:-3000}"
      LATHE_DATA_DIR: /data
    ports:
      - "${PORT:-3000}:${PORT:-3000}"
    volumes:
      - data:/data
    # LATHE_DRAIN_SECONDS, by default five minutes, and one more to save a run and stop Redis.
    stop_grace_period: 6m
    # bubblewrap works in a user namespace, so it needs no capability and no privileged mode.
    cap_drop:
      - ALL
    security_opt:
      - no-new-privileges=true
      # Docker's seccomp profile forbids creating a user namespace.
      - seccomp=unconfined
      # Docker's AppArmor profile forbids mounting, even inside one.
      - apparmor=unconfined
      # The kernel mounts no new /proc for a sandbox while Docker masks parts of the container's.
      - systempaths=unconfined

volumes:
  data:
