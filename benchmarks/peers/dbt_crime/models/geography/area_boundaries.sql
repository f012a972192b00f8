-- depends_on: {{ ref('lsoa_boundaries') }}
-- depends_on: {{ ref('dim_lsoa') }}
select
  null::text as level,
  null::text as name,
  null::bigint as vintage,
  null::bigint as lsoas,
  null::geometry as polygon
where false
