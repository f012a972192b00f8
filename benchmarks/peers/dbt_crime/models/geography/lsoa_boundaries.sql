select
  null::text as lsoa_code,
  null::bigint as vintage,
  null::text as lsoa_name,
  null::geometry as polygon,
  null::text as source
where false
