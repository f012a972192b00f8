with named as (
  select month, force, lsoa_code, lsoa_name, crime_type, count(*) as crimes
  from {{ ref('crimes') }} group by all
),
counted as (
  select month, coalesce(borough, regexp_replace(named.lsoa_name, ' \w+ *$', '')) as borough,
    crime_type, sum(crimes)::bigint as crimes
  from named left join {{ ref('dim_lsoa') }} using (lsoa_code) group by all
),
boroughs as (
  select borough, max(local_force) as force, sum(population)::bigint as population
  from {{ ref('dim_lsoa') }} group by all
)
select counted.*, population,
  if(loaded, 1000 * crimes / nullif(population, 0), null) as crimes_per_1000_residents
from counted
left join boroughs using (borough)
left join (select distinct month, force, true as loaded from named) using (month, force)
