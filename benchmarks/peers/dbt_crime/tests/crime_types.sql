{{ config(severity="warn") }}
select distinct crime_type from {{ ref('street') }}
where crime_type not in (
  'Anti-social behaviour', 'Bicycle theft', 'Burglary', 'Criminal damage and arson',
  'Drugs', 'Other crime', 'Other theft', 'Possession of weapons',
  'Public disorder and weapons', 'Public order', 'Robbery', 'Shoplifting',
  'Theft from the person', 'Vehicle crime', 'Violence and sexual offences', 'Violent crime'
)
