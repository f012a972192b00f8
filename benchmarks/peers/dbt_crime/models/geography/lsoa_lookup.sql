select
  null::text as lsoa_2011_code,
  null::text as lsoa_2011_name,
  null::text as lsoa_2021_code,
  null::text as lsoa_2021_name,
  null::text as change,
  null::text as district_code,
  null::text as district_name
where false
