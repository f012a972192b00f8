select
  null::text as lsoa_code,
  null::text as district_code,
  null::text as district_name,
  null::bigint as population
where false
