select month, crime_type, last_outcome_category, count(*) as crimes from {{ ref('crimes') }} group by all
