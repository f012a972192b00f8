{{ config(tags=["source_checks"]) }}
select order_key, linenumber from {{ ref('lineitem') }}
group by all
having count(*) > 1 or order_key is null or linenumber is null
