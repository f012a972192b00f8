version: 2
# The platform's key and relationship checks. `--exclude tag:source_checks` leaves them out.
models:
  - name: customer
    columns:
      - {name: customer_key, tags: [source_checks], data_tests: [unique, not_null]}
      - name: nationkey
        tags: [source_checks]
        data_tests: [{relationships: {arguments: {to: ref('nation'), field: nationkey}}}]
  - name: orders
    columns:
      - name: order_key
        tags: [source_checks]
        data_tests:
          - unique
          - not_null
          - relationships: {arguments: {to: ref('lineitem'), field: order_key}}
      - name: customer_key
        tags: [source_checks]
        data_tests:
          - not_null
          - relationships: {arguments: {to: ref('customer'), field: customer_key}}
      - {name: totalprice, tags: [source_checks], data_tests: [not_null]}
  - name: lineitem
    columns:
      - name: order_key
        tags: [source_checks]
        data_tests: [{relationships: {arguments: {to: ref('orders'), field: order_key}}}]
  - name: nation
    columns:
      - {name: nationkey, tags: [source_checks], data_tests: [unique, not_null]}
      - name: regionkey
        tags: [source_checks]
        data_tests: [{relationships: {arguments: {to: ref('region'), field: regionkey}}}]
  - name: region
    columns: [{name: regionkey, tags: [source_checks], data_tests: [unique, not_null]}]
  - name: dim_customer
    columns: [{name: customer_key, tags: [source_checks], data_tests: [unique, not_null]}]
