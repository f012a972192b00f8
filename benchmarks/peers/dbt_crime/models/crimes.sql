with repeated as (
  select month, force, crime_id, true as found from {{ ref('street') }}
  where crime_id is not null group by all having count(*) > 1
)
select
  month, force, street.rowid as source_row, crime_id, crime_type, last_outcome_category,
  lsoa_code, lsoa_name, location, longitude, latitude,
  crime_type = 'Anti-social behaviour' as is_anti_social,
  lsoa_code is null as is_unlocated,
  found is not null as is_repeated_id
from {{ ref('street') }} as street left join repeated using (month, force, crime_id)
