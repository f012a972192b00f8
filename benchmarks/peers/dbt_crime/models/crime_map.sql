{{ config(materialized="view") }}
select *, ('POINT(' || longitude || ' ' || latitude || ')')::geometry as point from {{ ref('crimes') }}
