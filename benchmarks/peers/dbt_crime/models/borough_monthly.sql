with named as (
  select month, lsoa_name, crime_type, count(*) as crimes from {{ ref('crimes') }} group by all
)
select month, nullif(regexp_extract(lsoa_name, '^(.+) \S+$', 1), '') as borough, crime_type,
  sum(crimes)::bigint as crimes
from named group by all
