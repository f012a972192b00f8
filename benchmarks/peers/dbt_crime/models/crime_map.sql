{{ config(materialized="view") }}
select
  report.* exclude (lsoa_name),
  ('POINT(' || longitude || ' ' || latitude || ')')::geometry as point,
  coalesce(lsoa.lsoa_name, report.lsoa_name) as lsoa_name,
  coalesce(msoa, regexp_replace(report.lsoa_name, '[A-Z] *$', '')) as msoa,
  coalesce(borough, regexp_replace(report.lsoa_name, ' \w+ *$', '')) as borough,
  lsoa.polygon as lsoa_polygon,
  area.polygon as msoa_polygon
from {{ ref('crimes') }} as report
left join {{ ref('dim_lsoa') }} as lsoa using (lsoa_code)
left join {{ ref('area_boundaries') }} as area
  on area.level = 'msoa' and area.name = lsoa.msoa and area.vintage = lsoa.vintage
