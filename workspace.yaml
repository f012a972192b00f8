load_from:
  - python_module:
      module_name: data_platform.definitions
      location_name: data_platform
