with bronze as (select month, count(*) as landed from {{ ref('street') }} group by month)
{% for gold in ['lsoa_monthly', 'borough_monthly', 'outcome_monthly', 'crime_map'] %}
select month from bronze
full join (
  select month, {{ "count(*)" if gold == "crime_map" else "sum(crimes)" }} as counted
  from {{ ref(gold) }} group by month
) using (month)
where landed is distinct from counted
{{ "union all" if not loop.last }}
{% endfor %}
