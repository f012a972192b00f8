select
  (month || '-01')::date as month,
  regexp_extract(filename, '\d{4}-\d\d-([a-z-]+)-street', 1) as force,
  * exclude (month, filename),
  filename as source_file
from read_csv(
  '{{ env_var("CRIME_DIR") }}/**/*-street.csv',
  header = true, auto_detect = false, filename = true,
  columns = {
    'crime_id': 'text', 'month': 'text', 'reported_by': 'text', 'falls_within': 'text',
    'longitude': 'double', 'latitude': 'double', 'location': 'text', 'lsoa_code': 'text',
    'lsoa_name': 'text', 'crime_type': 'text', 'last_outcome_category': 'text', 'context': 'text'
  }
)
