crime:
  target: prod
  outputs:
    prod:
      type: duckdb
      path: warehouse.duckdb
      threads: 2
      config_options:
        autoinstall_known_extensions: false
        threads: 2
