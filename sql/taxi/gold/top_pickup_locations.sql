/*
description: Trips by the zone in which they began, over all published months.
freshness: 45 days
parameters:
  min_trips: {type: integer, default: 1, doc: Zones with fewer trips are left out.}
columns:
  number_of_trips: {type: INT64, doc: Trips that began in the zone.}
  busiest_rank: {type: INT64, doc: 1 for the zone with the most trips.}
checks:
  unique: [borough, zone]
*/
SELECT
  pickup_borough AS borough,
  pickup_zone AS zone,
  COUNT(*) AS number_of_trips,
  RANK() OVER (ORDER BY COUNT(*) DESC) AS busiest_rank
FROM taxi_silver.normalized_taxi_trips
GROUP BY pickup_borough, pickup_zone
HAVING COUNT(*) >= @min_trips
ORDER BY number_of_trips DESC
