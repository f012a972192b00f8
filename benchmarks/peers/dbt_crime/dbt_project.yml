name: crime
version: "1.0"
profile: crime
flags:
  send_anonymous_usage_stats: false
models:
  crime:
    +materialized: table
