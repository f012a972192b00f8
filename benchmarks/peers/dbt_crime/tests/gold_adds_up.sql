with bronze as (select month, count(*) as landed from {{ ref('street') }} group by month)
{% for gold in [ref('lsoa_monthly'), ref('borough_monthly'), ref('outcome_monthly')] %}
select month from bronze
full join (select month, sum(crimes) as counted from {{ gold }} group by month) using (month)
where landed is distinct from counted
{{ "union all" if not loop.last }}
{% endfor %}
