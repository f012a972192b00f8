select * from {{ ref('street') }}
where crime_type is null or abs(longitude) > 180 or abs(latitude) > 90
  or strftime(month, '%Y-%m') != regexp_extract(source_file, '(\d{4}-\d\d)-[a-z-]+-street', 1)
