/*
description: Every trip, with the zones in which it began and ended. An unknown zone is null.
materialize: monthly
warnings:
  not_null: [pickup_zone, dropoff_zone]
*/
SELECT
  trips.*,
  pickup.borough AS pickup_borough,
  pickup.zone AS pickup_zone,
  pickup.service_zone AS pickup_service_zone,
  dropoff.borough AS dropoff_borough,
  dropoff.zone AS dropoff_zone,
  dropoff.service_zone AS dropoff_service_zone
FROM taxi_bronze.trips AS trips
LEFT JOIN taxi_bronze.zones AS pickup ON pickup.location_id = trips.pickup_location_id
LEFT JOIN taxi_bronze.zones AS dropoff ON dropoff.location_id = trips.dropoff_location_id
