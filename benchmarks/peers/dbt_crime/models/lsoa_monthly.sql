select month, lsoa_code, crime_type, count(*) as crimes from {{ ref('crimes') }} group by all
