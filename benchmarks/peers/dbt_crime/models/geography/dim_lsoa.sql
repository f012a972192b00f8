-- depends_on: {{ ref('lsoa_boundaries') }}
-- depends_on: {{ ref('lsoa_lookup') }}
-- depends_on: {{ ref('lsoa_population') }}
select
  null::text as lsoa_code,
  null::bigint as vintage,
  null::text as lsoa_name,
  null::text as msoa,
  null::text as borough,
  null::boolean as is_in_london,
  null::text as local_force,
  null::bigint as population,
  null::geometry as polygon
where false
