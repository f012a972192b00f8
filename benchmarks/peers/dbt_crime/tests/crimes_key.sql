select month, force, source_row from {{ ref('crimes') }} group by all having count(*) > 1
