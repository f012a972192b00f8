select 1 from {{ ref('borough_monthly') }} group by month, borough, crime_type having count(*) > 1
union all
select 1 from {{ ref('lsoa_lookup') }}
where lsoa_2011_code is null or lsoa_2021_code is null or district_name is null
union all
select 1 from {{ ref('lsoa_population') }}
qualify count(*) over (partition by lsoa_code) > 1
  or lsoa_code is null or district_name is null or population is null or population < 0
union all
select 1 from {{ ref('dim_lsoa') }} group by lsoa_code having count(*) > 1 or lsoa_code is null
union all
select 1 from {{ ref('area_boundaries') }} group by level, name, vintage
having count(*) > 1 or level is null or name is null or vintage is null
