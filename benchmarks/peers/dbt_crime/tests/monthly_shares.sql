{{ config(severity="warn") }}
select month, force from {{ ref('crimes') }} group by month, force
qualify countif(is_repeated_id) > 0.15 * count(*)
  or abs(count(*) / lag(count(*)) over (partition by force order by month) - 1) > 0.3
