# Dagster's settings for a team's server. Copy this file into DAGSTER_HOME; see docs/operations.md.
# The UI has no login: whoever reaches it can start runs. Keep it behind one.
storage:
  postgres:
    postgres_db:
      # dagster-postgres installs psycopg2, which is not SQLAlchemy's default driver.
      scheme: postgresql+psycopg2
      # The variables that psql and pg_dump read too.
      hostname: {env: PGHOST}
      port: {env: PGPORT}
      db_name: {env: PGDATABASE}
      username: {env: PGUSER}
      password: {env: PGPASSWORD}

# One run uses every core, so more at once would only compete for memory.
concurrency:
  runs:
    max_concurrent_runs: 2

# By default a launched run waits up to 5 seconds, which is longer than many runs take.
run_queue:
  dequeue_interval_seconds: 1

# Fails a run that hangs or was lost in a reboot, which would hold its place in the queue for ever.
run_monitoring:
  enabled: true
  start_timeout_seconds: 300
  cancel_timeout_seconds: 300
  max_runtime_seconds: 14400
  poll_interval_seconds: 60

# Only for a run whose process died. A refused file would be refused again.
run_retries:
  enabled: true
  max_retries: 2
  retry_on_asset_or_op_failure: false

retention:
  schedule:
    purge_after_days: 90
  sensor:
    purge_after_days:
      skipped: 2
      failure: 30
      success: 90

telemetry:
  enabled: false
nux:
  enabled: false
